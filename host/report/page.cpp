// Fills in web/page.html.
#include "host/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/report/assets.hpp"
#include "host/support/random.hpp"

namespace manychain {
namespace {

constexpr std::string_view priors_label = "Priors";

std::string replaced(std::string_view text, std::string_view what, std::string_view with) {
  std::string out;
  for (std::size_t at = text.find(what); at != std::string_view::npos; at = text.find(what)) {
    out.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + what.size());
  }
  return out.append(text);
}

/// For an element's content, where only these two characters have a meaning. Users' text never goes in an attribute.
std::string escaped(std::string_view text) { return replaced(replaced(text, "&", "&amp;"), "<", "&lt;"); }

/// JSON has "<" only within strings, and without it nothing can end or alter the script element.
std::string without_markup(std::string_view json) { return replaced(json, "<", "\\u003c"); }

std::string problems_html(const std::vector<Problem>& problems) {
  std::string html;
  for (const Problem& problem : problems) {
    html += fmt::format("<li><b>{} ({}):</b> {}</li>\n", problem.advice ? "Advice" : "Problem", escaped(problem.kind),
                        escaped(problem.message));
  }
  return html.empty() ? html : "<ul>\n" + html + "</ul>\n";
}

std::string fact_html(std::string_view label, std::string_view html) {
  return html.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>\n", escaped(label), html);
}

std::string as_code(const std::string& html) { return html.empty() ? "" : "<code>" + html + "</code>"; }

/// Each option is kept in one piece, where a browser would break the line after its hyphens.
std::string command_html(std::string_view line) {
  if (line.empty()) return {};
  return as_code("<span>" + replaced(escaped(line), " --", "</span> <span>--") + "</span>");
}

}  // namespace

Page page_of(std::string_view kind, std::string title, const Fit& fit, std::string_view command_line) {
  std::vector<Fact> facts = model_facts(fit);
  facts.push_back(priors_fact(fit.priors));
  return {kind, std::move(title), fit.converged, verdict_sentence(fit), fit.problems, std::move(facts), command_line};
}

std::string page_html(const Page& page, const Members& members) {
  std::string data;
  JsonWriter json(data);
  json.object([&] { members(json); });
  std::string facts;
  for (const Fact& fact : page.facts) {
    facts += fact_html(fact.label, fact.label == priors_label ? as_code(escaped(fact.text)) : escaped(fact.text));
  }
  facts += fact_html("Command", command_html(page.command_line));
  const std::size_t stop = std::min(page.verdict.find(". "), page.verdict.size() - 1) + 1;
  using fmt::arg;
  return fmt::format(fmt::runtime(assets.page), arg("kind", page.kind), arg("title", escaped(page.title)),
                     arg("tone", page.good ? "good" : "bad"), arg("headline", escaped(page.verdict.substr(0, stop))),
                     arg("reasons", escaped(page.verdict.substr(stop))), arg("notes", problems_html(page.problems)),
                     arg("facts", facts), arg("version", version()), arg("data", without_markup(data)),
                     arg("style", assets.style), arg("scripts", assets.scripts), arg("d3", assets.d3),
                     arg("licence", escaped(assets.d3_licence)));
}

std::string column_names(std::vector<std::string> names, std::string_view separator) {
  for (std::string& name : names) {
    if (name.find_first_not_of("0123456789") == std::string::npos) name.insert(0, "column ");
  }
  return joined(names, separator);
}

Fact priors_fact(const std::vector<std::string>& priors) { return {std::string(priors_label), joined(priors, "\n")}; }

std::string verdict_sentence(const Diagnosis& diagnosis) {
  const std::string text = verdict_text(diagnosis);
  return text.substr(0, text.find('\n'));
}

std::vector<double> coarse(std::vector<double> values, double spread) {
  const double decimals = 3 - std::floor(std::log10(spread));
  if (!(std::abs(decimals) < 300)) return values;
  // Whole powers of ten are exact, and their inverses are not.
  const double power = std::pow(10, std::abs(decimals));
  for (double& value : values) {
    value = decimals > 0 ? std::nearbyint(value * power) / power : std::nearbyint(value / power) * power;
  }
  return values;
}

std::vector<double> coarse(std::vector<double> values) {
  double low = kernels::infinity;
  double high = -kernels::infinity;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return coarse(std::move(values), high - low);
}

std::vector<std::size_t> spaced(std::size_t count, std::size_t most) {
  std::vector<std::size_t> places(std::min(count, most));
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::size_t first = i * count / places.size();
    places[i] = first + mix_key(0, i) % ((i + 1) * count / places.size() - first);
  }
  return places;
}

}  // namespace manychain
