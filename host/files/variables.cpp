// Finds each variable's axes from the indices in its names.
#include "host/files/variables.hpp"

#include <algorithm>
#include <string_view>

namespace manychain {
namespace {

void add_label(std::vector<VariableAxis>& axes, std::size_t axis, const char* name, std::string_view label) {
  if (axes.size() == axis) axes.push_back({name, {}});
  std::vector<std::string>& labels = axes[axis].labels;
  if (std::find(labels.begin(), labels.end(), label) == labels.end()) labels.emplace_back(label);
}

}  // namespace

std::vector<DrawsVariable> variables_of(const Draws& draws, bool equal_scale) {
  std::vector<DrawsVariable> variables;
  for (std::size_t place = 0; place < draws.names.size(); ++place) {
    const std::string_view entry = draws.names[place];
    const std::string_view name = entry.substr(0, entry.find('['));
    if (variables.empty() || variables.back().name != name) variables.push_back({std::string(name), place, 0, {}});
    DrawsVariable& variable = variables.back();
    ++variable.size;
    if (name == entry) continue;

    std::string_view indices = entry.substr(name.size() + 1, entry.size() - name.size() - 2);
    const bool shared = equal_scale && (name == "sigma" || name == "corr");
    if (!shared) {
      const std::size_t comma = indices.find(',');
      add_label(variable.axes, 0, "component", indices.substr(0, comma));
      if (comma == std::string_view::npos) continue;
      indices.remove_prefix(comma + 1);
    }
    add_label(variable.axes, shared ? 0 : 1, indices.find(',') == std::string_view::npos ? "column" : "pair", indices);
  }
  return variables;
}

}  // namespace manychain
