// Provides the bins from which a tree's histograms are built. If the bins are stored by columns,
// it copies each tree's features together, so that the work is proportional to their number.
#pragma once

#include <optional>
#include <vector>

#include "collective/context.h"
#include "tree/tree_bins.h"

namespace lightgbm_spark {

class SampledColumns {
 public:
  SampledColumns(const ContextPtr& context, const Layout& layout, const TreeBins& bins);

  // `kept` says which of the held features the next tree may use.
  void StartTree(const std::vector<uint8_t>& kept);

  const Layout& layout() const { return narrowed_ ? *narrowed_ : whole_; }
  BinView bins() const { return narrowed_ ? BinView{copy_.data(), stored_.rows} : stored_; }
  const Group* groups() const { return groups_.data(); }

 private:
  ContextPtr context_;
  const Layout& whole_;
  BinView stored_;
  std::optional<Layout> narrowed_;
  Buffer<Group> groups_;
  Buffer<Column> sources_;
  Buffer<uint8_t> copy_;
};

}  // namespace lightgbm_spark
