// Tracks which node each row is in when the columns are split among workers. Only the worker that
// holds a split's column knows which side a row takes. So all rows move down one level at a time,
// and the workers exchange one bit a row for each step.
#pragma once

#include <vector>

#include "collective/context.h"
#include "kernels/bin_matrix.h"

namespace lightgbm_spark {

class RowRouter {
 public:
  RowRouter(const ContextPtr& context, const BinMatrix& bins)
      : context_(context),
        bins_(bins),
        rows_(bins.view().rows),
        words_(DivideUp(rows_, 64)),
        nodes_(context, kPurpose),
        places_(context, kPurpose, rows_),
        sides_(context, kPurpose, rows_),
        bits_(context, kPurpose, words_.size()) {}

  // Returns each row's node, or ~leaf once the row has reached a leaf.
  const int* places() const { return places_.data(); }
  // Returns a one-byte column that is 0 for the rows that went left in the last step.
  BinView sides() const { return {sides_.data(), rows_}; }

  void StartAtRoot() { context_->kernels->Zero(places_.data(), rows_ * sizeof(int)); }

  void Step(const std::vector<TreeNode>& nodes, const uint32_t* bitsets) {
    nodes_.Assign(nodes);
    context_->kernels->ForEach(
        8 * words_.size(),
        MarkSides{{bins_.view(), nodes_.data(), bitsets, nullptr}, places(), bytes()});
    CombineBits();
    Follow();
  }

  // Moves the rows of each node to a leaf, with no exchange.
  void Arrive(const std::vector<int>& leaf_of_node) {
    std::vector<TreeNode> nodes;
    for (const int leaf : leaf_of_node) nodes.push_back({{}, ~leaf, ~leaf});
    nodes_.Assign(nodes);
    Follow();
  }

 private:
  static constexpr const char* kPurpose = "the places of the rows";

  uint8_t* bytes() const { return reinterpret_cast<uint8_t*>(bits_.data()); }

  // Only one worker sets a row's bit, so a sum of the words combines them.
  void CombineBits() {
    const Communicator& communicator = context_->communicator;
    if (communicator.nccl) {
      communicator.nccl->device()->kernels->Follow(context_->kernels.get());
      return communicator.ExchangeOnDevices(
          {{Nccl::Part::kSum, bits_.data(), DivideUp(rows_, 64)}});
    }
    bits_.ReadInto(words_.data(), words_.size());
    communicator.AllreduceWords(words_.data(), words_.size());
    bits_.Write(0, words_.data(), words_.size());
  }

  void Follow() {
    context_->kernels->ForEach(rows_,
                               FollowSides{nodes_.data(), bytes(), places_.data(), sides_.data()});
  }

  ContextPtr context_;
  const BinMatrix& bins_;
  int64_t rows_;
  std::vector<uint64_t> words_;
  Buffer<TreeNode> nodes_;
  Buffer<int> places_;
  Buffer<uint8_t> sides_;
  Buffer<uint64_t> bits_;
};

}  // namespace lightgbm_spark
