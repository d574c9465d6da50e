// Which rows belong to each group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "manychain/batch.hpp"

namespace manychain {

/// Renumbers the distinct pairs of `ids` and `codes` from 0, in order of first appearance.
void refine(std::vector<std::uint32_t>& ids, std::span<const std::uint32_t> codes);

/// Groups count from 0 in order of first appearance. With no grouping, all rows are one group.
class Groups {
 public:
  /// Both arguments must outlive this. Throws `InputError` if they do not match.
  Groups(const Data& data, const std::vector<Grouping>& by);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t rows(std::size_t group) const { return starts_[group + 1] - starts_[group]; }
  /// The place in the whole data of a group's row.
  [[nodiscard]] std::size_t row(std::size_t group, std::size_t index) const {
    return order_.empty() ? starts_[group] + index : order_[starts_[group] + index];
  }
  [[nodiscard]] std::vector<std::string> key(std::size_t group) const;
  /// The group's rows of every column, in their order.
  [[nodiscard]] Data data(std::size_t group) const;
  [[nodiscard]] const std::vector<Grouping>& by() const { return by_; }

 private:
  const Data& data_;
  const std::vector<Grouping>& by_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> order_;  // Rows by group; empty where they already lie so.
};

}  // namespace manychain
