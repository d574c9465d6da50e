// Options, JSON, text and saved runs, below the command line.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "host/files/file.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/fit_text.hpp"
#include "host/files/option_tables.hpp"
#include "host/files/text.hpp"
#include "host/files/variables.hpp"
#include "manychain/manychain.hpp"

namespace manychain {
namespace {

namespace fs = std::filesystem;

testing::AssertionResult refuses(const std::function<void()>& action, std::string_view words) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "refused with: " << error.what();
  }
  return testing::AssertionFailure() << "accepted";
}

std::string json_of(Options options) {
  std::string text;
  JsonWriter json(text);
  write_settings(json, settings_of(options));
  return text;
}

/// Every value differs, so that any misplaced one shows.
Draws numbered_draws(const std::vector<std::string>& names, std::size_t chains, std::size_t draws) {
  Draws made{names, chains, draws, Buffer<double>(names.size() * chains * draws)};
  std::iota(made.values.begin(), made.values.end(), 0.1);
  return made;
}

Fit made_up_fit(const std::vector<std::string>& names, std::size_t chains, std::size_t draws) {
  Fit fit;
  fit.problems = {{"ties", "Values \"repeat\".", true}};
  for (const std::string& name : names) {
    fit.parameters.push_back({name, 1. / 3, 2, 3, 4, 5, 6, 7, 8, unknown, 10, 11, {1, 0.5, unknown}});
  }
  fit.family = "normal";
  fit.k = 2;
  fit.priors = {"w ~ dirichlet(1)"};
  fit.draws = numbered_draws(names, chains, draws);
  fit.sample_stats = numbered_draws({"lp"}, chains, draws);
  fit.warmup = numbered_draws(names, 2, 3);
  fit.warmup_steps = {0, 10, 3'000'000'000};
  fit.map = Mode{0.75, -1, -2, std::vector(names.size(), 1e-300)};
  fit.modes = {*fit.map, Mode{0.25, -3, -4, std::vector(names.size(), 7.)}};
  fit.log_evidence = Estimate{-226.791, 0.004};
  fit.comparison = {{1, {-240, 0.01}, 0.1, true}, {2, *fit.log_evidence, 0.9, false}};
  fit.seed = 18'446'744'073'709'551'615U;
  fit.acceptance = {{"random-walk", 0.3}, {"jump", 0.7}};
  fit.seconds.evidence = 0.25;
  return fit;
}

void expect_equal(const Draws& found, const Draws& expected) {
  EXPECT_EQ(found.names, expected.names);
  EXPECT_EQ(found.chains, expected.chains);
  EXPECT_TRUE(found.values == expected.values);
}

class Files : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "manychain-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] Options configured(std::string_view toml) const {
    Options options;
    File::create(folder / "options.toml").write(toml);
    read_config(folder / "options.toml", settings_of(options));
    return options;
  }

  void edit_run_json(std::string_view from, std::string_view to) const {
    std::string text = read_small_file(folder / "run.json");
    File::create(folder / "run.json").write(text.replace(text.find(from), from.size(), to));
  }

  fs::path folder;
};

TEST(Settings, WholeNumbersMayHaveExponentsButNotFractionsOrOverflow) {
  Options options;
  const Settings settings = settings_of(options);
  assign(settings, "chains", {"1.5e6"});
  EXPECT_EQ(options.chains, 1'500'000);
  assign(settings, "seed", {"18446744073709551615"});
  EXPECT_EQ(options.seed, UINT64_MAX);
  for (const char* text : {"", "1.5", "1e-1", "nan", "inf", "1e30", "12x", "4294967298"}) {
    EXPECT_TRUE(refuses([&] { assign(settings, "threads", {text}); }, "threads: ")) << text;
  }
  EXPECT_TRUE(refuses([&] { assign(settings, "seed", {"-1"}); }, "out of range"));
  EXPECT_TRUE(refuses([&] { assign(settings, "ess", {"nan"}); }, "not a number"));
}

TEST(Settings, OneKReplacesARange) {
  Options options;
  assign(settings_of(options), "k", {"1:6"});
  EXPECT_EQ(std::pair(options.k, options.k_max), std::pair(1, std::optional(6)));
  assign(settings_of(options), "k", {"3"});
  EXPECT_EQ(std::pair(options.k, options.k_max), std::pair(3, std::optional<int>()));
}

TEST_F(Files, ConfigSetsEveryKindOfOption) {
  const Options options = configured(
      "k = '1:3'\nequal-scale = true\npriors = ['a, [b]', 'c']\nburn_in = 1e3\ness = 500\nprecision = 'double'\n");
  EXPECT_EQ(options.k_max, 3);
  EXPECT_TRUE(options.equal_scale);
  EXPECT_EQ(options.priors, Texts({"a, [b]", "c"}));
  EXPECT_EQ(options.burn_in, 1000);
  EXPECT_EQ(options.ess, 500);
  EXPECT_EQ(options.precision, Precision::double_);
}

TEST_F(Files, BadConfigIsRefusedByLine) {
  for (const char* line : {"chain = 4", "k = [1, 6]", "k = []", "[sampler]", "moves = 'fast'", "k = ", "seed = 2",
                           "prior = 'a'\npriors = 'b'"}) {
    EXPECT_TRUE(refuses([&] { std::ignore = configured(fmt::format("seed = 1\n{}\n", line)); }, ".toml, line 2: "))
        << line;
  }
}

TEST(Json, IsValidWhateverTheValues) {
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    json.member("numbers", std::vector{0.1, unknown, -HUGE_VAL, 1e300});
    json.member("a\"b", "\\\n\xe9");
    json.key("empty").array([] {});
    json.member("none", std::optional<int>());
  });
  EXPECT_EQ(text, R"({"numbers":[0.1,null,null,1e+300],"a\"b":"\\\n)"
                  "\uFFFD"
                  R"(","empty":[],"none":null})");
}

TEST(Text, DigitsFollowTheSpread) {
  EXPECT_EQ(to_resolution(120.2345, 5.4), "120.23");
  EXPECT_EQ(to_resolution(1e8 + 120.2345, 5.4), "100000120.23");
  EXPECT_EQ(to_resolution(120.2345e-6, 5.4e-6), "0.00012023");
  EXPECT_EQ(to_resolution(120.2345e-20, 5.4e-20), "1.2023e-18");
  EXPECT_EQ(to_resolution(120.2345e6, 5.4e6), "1.2023e+08");
  EXPECT_EQ(to_resolution(0.55, 0), "0.55");
  EXPECT_EQ(to_resolution(unknown, 1), "-");
  EXPECT_EQ(with_commas(-123456.7), "-123,457");
}

TEST(Text, SummaryShowsProblemsModesAndTheComparison) {
  const std::string text = summary_text(made_up_fit({"mu[0]", "mu[1]"}, 2, 2));
  EXPECT_TRUE(text.starts_with("NOT CONVERGED"));
  for (const char* part : {"Advice    [ties]", "w ~ dirichlet(1)", "2 modes", "0.750  0.250", "-226.791  0.004"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
  }
}

TEST(Variables, SharedScaleHasNoComponentAxis) {
  const Draws draws = numbered_draws({"mu[0,0]", "mu[0,1]", "sigma[0]", "sigma[1]", "corr[0,1]", "beta"}, 1, 1);
  Texts shapes;
  for (const DrawsVariable& variable : variables_of(draws, true)) {
    shapes.push_back(variable.name);
    for (const VariableAxis& axis : variable.axes)
      shapes.back() += fmt::format(" {}={}", axis.name, axis.labels.size());
  }
  EXPECT_EQ(shapes, Texts({"mu component=1 column=2", "sigma column=2", "corr pair=1", "beta"}));
}

TEST_F(Files, SavedRunComesBackWhole) {
  const Texts names = {"w[0]",    "w[1]",        "mu[0,0]",     "mu[0,1]", "mu[1,0]",
                       "mu[1,1]", "corr[0,0,1]", "corr[1,0,1]", "beta"};
  Data data;
  data.columns = {{"a/b", {1, 2}}, {"a b", {3, 4}}, {"row", {5, 6}}, {"", {7, unknown}}};
  data.counts = {"größe", {1, 3}};
  Options options;
  options.k_max = 4;
  options.priors = {"a", "b"};
  options.ess = 1e22;
  options.moves = Moves::random_walk;
  // Many chains, then long ones: each takes several blocks, the last of them partial.
  for (const auto& [chains, draws] : {std::pair(2051, 33), std::pair(9, 9001)}) {
    const Fit fit = made_up_fit(names, chains, draws);
    save(folder, fit, options, data, {.force = true});
    const manychain::Run run = load(folder);
    EXPECT_EQ(json_line(run.fit), json_line(fit));
    EXPECT_EQ(json_of(run.options), json_of(options));
    expect_equal(run.fit.draws, fit.draws);
    expect_equal(run.fit.sample_stats, fit.sample_stats);
    expect_equal(run.fit.warmup, fit.warmup);
    EXPECT_EQ(run.fit.warmup_steps, fit.warmup_steps);
    EXPECT_EQ(hash_of(run.data), hash_of(data));
    EXPECT_EQ(run.data.columns[0].name, "a/b");
    EXPECT_EQ(run.data.counts->name, "größe");
  }
}

// Saved by version 0.1.0, with the command line that its run.json gives. Never save it again.
TEST(SavedRun, FormatOneStillLoads) {
  const auto [fit, options, data] = load(MANYCHAIN_SOURCE_DIR "/tests/files/format_1");
  EXPECT_EQ(options.priors, Texts{"mu ~ normal([50, 80], 10)"});
  EXPECT_EQ(options.seed, 3);
  EXPECT_EQ(data.columns.at(0).name, "minutes");
  EXPECT_EQ(data.columns.at(0).values.size(), fit.observations);
  EXPECT_EQ(fit.warmup_steps.size(), fit.warmup.draws);
  const Diagnosis again = diagnose(fit.draws);
  ASSERT_EQ(again.parameters.size(), 6);
  for (std::size_t i = 0; i < again.parameters.size(); ++i) {
    EXPECT_NEAR(again.parameters[i].mean, fit.parameters[i].mean, 1e-9);
    EXPECT_NEAR(again.parameters[i].rhat, fit.parameters[i].rhat, 1e-6);
  }
}

TEST_F(Files, LoadRefusesWhatItCannotTrust) {
  const auto loading = [&] { load(folder); };
  EXPECT_TRUE(refuses(loading, "not a saved run"));
  Data data;
  data.columns = {{"y", {1, 2}}};
  save(folder, made_up_fit({"mu[0]"}, 4, 4), {}, data);
  edit_run_json("xxh3:", "xxh3:0");
  EXPECT_TRUE(refuses(loading, "not of the same run"));
  fs::resize_file(folder / "draws.nc", 1000);
  EXPECT_TRUE(refuses(loading, "draws.nc"));
  edit_run_json("\"format_version\": 1", "\"format_version\": 99");
  EXPECT_TRUE(refuses(loading, "format 99"));
  fs::resize_file(folder / "run.json", 100);
  EXPECT_TRUE(refuses(loading, "run.json"));
}

}  // namespace
}  // namespace manychain
