// Provides the bins from which a tree's histograms are built. With `feature_fraction`, the tree's
// features are copied together if there is room, so that the work is proportional to their number.
#pragma once

#include <optional>
#include <vector>

#include "collective/context.h"

namespace lightgbm_spark {

class SampledColumns {
 public:
  SampledColumns(const ContextPtr& context, const Layout& layout, BinView bins);

  // `kept` says which of the held features the next tree may use.
  void StartTree(const std::vector<uint8_t>& kept, Bag bag);

  // This layout's histograms and search never need more room than those of the whole layout.
  const Layout& layout() const { return narrowed_ ? *narrowed_ : whole_; }
  BinView bins() const { return narrowed_ ? BinView{copy_.data(), bins_.rows} : bins_; }
  const Group* groups() const { return (narrowed_ ? groups_ : whole_groups_).data(); }

 private:
  bool IsWorthCopying(const Layout& narrowed) const;

  ContextPtr context_;
  const Layout& whole_;
  BinView bins_;
  size_t max_bytes_;
  std::optional<Layout> narrowed_;
  Buffer<Group> whole_groups_, groups_;
  Buffer<Column> sources_;
  Buffer<uint8_t> copy_;
};

}  // namespace lightgbm_spark
