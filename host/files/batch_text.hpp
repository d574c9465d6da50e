// A batch as text for people.
#pragma once

#include <string>
#include <vector>

#include "host/batch/plan.hpp"
#include "host/files/text.hpp"

namespace manychain {

/// Lays units out as they come, in tables of some hundred lines, each aligned by itself.
class BatchTables {
 public:
  explicit BatchTables(const BatchPlan& plan);

  /// Appends to `out` the tables that are now full. Under a range of K, only the most probable shows its parameters.
  void add(const std::vector<Note>& notes, const std::vector<std::vector<Contrast>>& contrasts, std::string& out);
  /// Appends the rest.
  void flush(std::string& out);

 private:
  [[nodiscard]] TextRow opening(TextRow key, const std::string& scenario, int k) const;

  bool scenarios_;
  bool ranges_ = false;
  std::vector<TextRow> fits_, contrasts_;  // Each opens with its heading.
  std::size_t contrasted_ = 0;
};

/// How many fits are `ok`, the best K, what each scenario changes, and the first fits that need a look.
std::string overview_text(const BatchSummary& summary);

}  // namespace manychain
