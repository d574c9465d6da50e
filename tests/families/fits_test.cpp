// Whole fits of each family and kind of observation: against closed forms, against each other, and on real data.
#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <filesystem>
#include <map>
#include <numbers>

#include "host/model/draw.hpp"
#include "host/model/new_rows.hpp"
#include "host/sampler/target.hpp"
#include "host/table/table.hpp"
#include "kernels/cpu/helpers.hpp"
#include "manychain/fit.hpp"
#include "tests/support/options.hpp"

namespace manychain {
namespace {

using kernels::infinity;
using Values = std::vector<double>;

Options quick(Options options) {
  options.chains = 128;
  options.ess = 4000;
  return options;
}

Data column(Values values) {
  Data data;
  data.columns = {{"y", std::move(values)}};
  return data;
}

Data between(Values lower, Values upper) {
  Data data;
  data.lower = {"low", std::move(lower)};
  data.upper = {"high", std::move(upper)};
  return data;
}

Model unit_model(const Options& options, std::size_t columns) {
  const Family& family = find_family(options.family);
  return make_model(family, unit_columns(family, columns), options, options.k);
}

/// The components take turns.
Data drawn(const Options& options, const std::string& truth, int rows, std::size_t columns = 1) {
  const Model model = unit_model(options, columns);
  const Parts parts = parse_parts(model, truth, "truth", false);
  HostRandom random(7, Purpose::simulate);
  Data data;
  for (const ColumnFacts& facts : model.columns) data.columns.push_back({facts.name, {}});
  if (model.family->given == Given::trials) data.trials = {"trials", {}};
  for (int row = 0; row < rows; ++row) {
    const double trials = 20 + row % 7;
    const Values values = draw_row(model, parts, row % options.k, random, trials);
    for (std::size_t c = 0; c < columns; ++c) data.columns[c].values.push_back(values[c]);
    if (data.trials) data.trials->values.push_back(trials);
  }
  return data;
}

const Summary& summary(const Fit& result, const std::string& name) {
  return result.parameters.at(std::ranges::find(result.parameters, name, &Summary::name) - result.parameters.begin());
}

const Problem* problem(const Fit& result, const std::string& kind) {
  const auto found = std::ranges::find(result.problems, kind, &Problem::kind);
  return found == result.problems.end() ? nullptr : &*found;
}

void expect_mean(const Fit& result, const std::string& name, double wanted) {
  EXPECT_NEAR(summary(result, name).mean, wanted, 5 * summary(result, name).mcse) << name;
}

void expect_evidence(const Fit& result, double wanted) {
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.log_evidence.value().value, wanted, 5 * result.log_evidence.value().se + 1e-3);
}

/// The posterior must hold these values of the parameters after the weights.
void expect_recovered(const Fit& result, const Values& truth) {
  EXPECT_TRUE(result.converged);
  ASSERT_EQ(result.parameters.size(), result.k + truth.size());
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const Summary& found = result.parameters[result.k + i];
    EXPECT_NEAR(found.mean, truth[i], 4 * found.sd) << found.name;
  }
}

TEST(Families, RecoverTheirParametersUnderDefaultPriors) {
  const std::vector<std::tuple<std::string, std::string, Values>> cases = {
      {"student-t", "mu=[-300,500] sigma=[50,80] nu=4", {-300, 500, 50, 80, 4, 4}},
      {"lognormal", "mu=[10,12] sigma=[0.5,0.2]", {10, 12, 0.5, 0.2}},
      {"gamma", "shape=[3,90] rate=[3000,9000]", {3, 90, 3000, 9000}},
      {"exponential", "rate=[0.01,0.0002]", {0.01, 0.0002}},
      {"weibull", "shape=[1.5,8] scale=[200,1000]", {1.5, 8, 200, 1000}},
      {"binomial", "p=[0.1,0.6]", {0.1, 0.6}},
      {"negative-binomial", "mu=[4,80] phi=[3,10]", {4, 80, 3, 10}}};
  for (const auto& [family, truth, values] : cases) {
    SCOPED_TRACE(family);
    const Options options = quick(mixture_of(2, {}, family));
    expect_recovered(fit(drawn(options, truth, 300), options), values);
  }
}

TEST(Families, OtherUnitsChangeTheEvidenceByTheirJacobianAlone) {
  for (const char* family : {"student-t", "lognormal", "gamma", "exponential", "weibull"}) {
    SCOPED_TRACE(family);
    Data data = drawn(mixture_of(1, {}, "gamma"), "shape=2 rate=1", 40);
    const Options options = quick(mixture_of(1, {}, family));
    const Estimate before = fit(data, options).log_evidence.value();
    for (double& value : data.columns[0].values) value *= 1e-6;
    const Estimate after = fit(data, options).log_evidence.value();
    EXPECT_NEAR(after.value - before.value, 40 * std::log(1e6), 5 * std::hypot(before.se, after.se) + 0.02);
  }
}

TEST(Families, TiesMeetAFloorOrAreCalledImproper) {
  Values values(30, 2.0);
  for (int i = 0; i < 34; ++i) values.push_back(0.25 * (1 + i % 30));
  for (const char* family : {"lognormal", "gamma", "weibull"}) {
    const Fit result = fit(column(values), quick(mixture_of(2, {}, family)));
    ASSERT_NE(problem(result, "ties"), nullptr) << family;
    EXPECT_NE(problem(result, "ties")->message.find("the prior keeps"), std::string::npos);
    EXPECT_NE(problem(result, "ties")->message.find("--rounded 0.25"), std::string::npos);
  }
  Options heavy = quick(mixture_of(2, {"shape ~ half_cauchy(5)"}, "weibull"));
  heavy.burn_in = heavy.draws = heavy.thin = 8;
  EXPECT_NE(problem(fit(column(values), heavy), "improper"), nullptr);
  heavy.rounded = 0.25;
  const Fit rounded = fit(column(values), heavy);
  EXPECT_EQ(problem(rounded, "improper"), nullptr);
  EXPECT_EQ(problem(rounded, "ties"), nullptr);
}

/// With a gamma prior, d events over a total exposure t leave gamma(a + d, b + t); a window from 1 takes n from t.
TEST(ClosedForms, CensoredAndTruncatedExponentials) {
  const Data data = between({1.5, 4, 2, 7, 7, 3}, {1.5, 4, 2, infinity, NAN, 3});
  Options options = quick(mixture_of(1, {"rate ~ gamma(2, 3)"}, "exponential"));
  for (const double exposure : {24.5, 18.5}) {
    const Fit result = fit(data, options);
    expect_mean(result, "rate[0]", 6 / (3 + exposure));
    expect_evidence(result, std::log(120.0 * 9) - 6 * std::log(3 + exposure));
    options.truncate = Window{.lower = 1};
  }
}

/// Under a uniform prior each of the n + 1 counts is equally likely.
TEST(ClosedForms, AnIntervalOfSuccessesIncludesItsEnds) {
  Data data = between({3}, {6});
  data.trials = {"n", {9}};
  const Fit result = fit(data, quick(mixture_of(1, {}, "binomial")));
  expect_evidence(result, std::log(0.4));
  expect_mean(result, "p[0]", 5.5 / 11);
}

TEST(ClosedForms, KnownErrorsWeighTheRows) {
  Data data = column({10, 30, 30});
  data.error = {"se", {4, 0, 12}};
  double precision = 1e-4;
  double sum = 0;
  for (int row = 0; row < 3; ++row) {
    const double weight = 1 / (9 + kernels::square(data.error->values[row]));
    precision += weight;
    sum += weight * data.columns[0].values[row];
  }
  expect_mean(fit(data, quick(mixture_of(1, {"mu ~ normal(0, 100)", "sigma = 3"}))), "mu[0]", sum / precision);
}

TEST(ClosedForms, AnInverseWishartPriorAboutKnownMeans) {
  constexpr int rows = 12;
  constexpr double degrees = 5.5;
  const Options options =
      quick(mixture_of(1, {"mu = 1", "cov ~ inv_wishart(5.5, [[4,1,-2],[1,90,6],[-2,6,3]])"}, "mvnormal"));
  const Data data = drawn(options, "mu=1 cov=[[1,3,0.2],[3,40,-2],[0.2,-2,0.5]]", rows, 3);
  const Eigen::Matrix3d before{{4, 1, -2}, {1, 90, 6}, {-2, 6, 3}};
  Eigen::Matrix3d after = before;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      for (int row = 0; row < rows; ++row) {
        after(i, j) += (data.columns[i].values[row] - 1) * (data.columns[j].values[row] - 1);
      }
    }
  }
  const auto log_constant = [](const Eigen::Matrix3d& scale, double nu) {
    double sum = -nu * scale.llt().matrixLLT().diagonal().array().log().sum();
    for (int i = 0; i < 3; ++i) sum += std::lgamma((nu - i) / 2);
    return sum;
  };
  const Fit result = fit(data, options);
  expect_evidence(result, log_constant(after, degrees + rows) - log_constant(before, degrees) -
                              1.5 * rows * std::log(std::numbers::pi));
  const auto place = [&](const char* name) { return &summary(result, name) - result.parameters.data(); };
  double covariance = 0;  // of columns 1 and 2, whose correlation is not a coordinate
  for (std::size_t draw = 0; draw < result.draws.draws; ++draw) {
    for (std::size_t chain = 0; chain < result.draws.chains; ++chain) {
      const auto value = [&](const char* name) { return result.draws.row(draw, place(name))[chain]; };
      covariance += value("sigma[0,1]") * value("sigma[0,2]") * value("corr[0,1,2]");
    }
  }
  const double spare = degrees + rows - 4;
  EXPECT_NEAR(covariance / static_cast<double>(result.draws.draws * result.draws.chains), after(1, 2) / spare,
              5 * std::sqrt(2 * after(1, 1) * after(2, 2) / std::pow(spare, 3) / 4000));
}

/// With no rows the chains sample the prior, whose evidence is 1. Under lkj_corr(eta) in d columns, a correlation has
/// variance 1 / (2 eta + d - 1).
TEST(ClosedForms, CorrelationPriorsAreNormalisedAndDrawnFrom) {
  for (const char* prior :
       {"corr ~ lkj_corr(1.5)", "cov ~ inv_wishart(6, [[1,0,0,0],[0,2,0,0],[0,0,3,0],[0,0,0,4]])"}) {
    SCOPED_TRACE(prior);
    const Options options = quick(mixture_of(1, {"mu = 0", "sigma ~ lognormal(0, 1)", prior}, "mvnormal"));
    const double variance = prior[2] == 'r' ? 1.0 / 6 : 1.0 / 4;  // the inverse Wishart's is 1 / (nu - d + 2)
    const Fit result = fit(drawn(options, "mu=0 sigma=1 corr=0", 0, 4), options);
    expect_evidence(result, 0);
    EXPECT_NEAR(summary(result, "corr[0,2,3]").sd, std::sqrt(variance), 5 * std::sqrt(variance / 8000));

    const Model model = unit_model(options, 4);
    HostRandom random(1, Purpose::simulate);
    double squares = 0;
    for (int i = 0; i < 4000; ++i) {
      const Parts parts = parts_of(model, draw_prior(model, random));
      const auto r = [&](int pair) { return std::tanh(parts[9 + pair] / 2); };
      squares += kernels::square(r(3) * std::sqrt((1 - r(0) * r(0)) * (1 - r(1) * r(1))) + r(0) * r(1));
    }
    EXPECT_NEAR(squares / 4000, variance, 5 * variance / std::sqrt(4000));
  }
}

TEST(Joint, SharedAndKnownCovariances) {
  Options options = quick(mixture_of(2, {}, "mvnormal"));
  const Data data = drawn(options, "mu=[[0,50],[4,20]] sigma=[[1,10],[1,10]] corr=0.8", 200, 2);
  options.equal_scale = true;
  const Fit shared = fit(data, options);
  expect_recovered(shared, {0, 50, 4, 20, 1, 10, 0.8});
  EXPECT_EQ(shared.parameters.back().name, "corr[0,1]");
  options.priors = shared.priors;
  const Fit again = fit(data, options);
  EXPECT_EQ(again.priors, shared.priors);
  EXPECT_NEAR(again.map.value().log_posterior, shared.map.value().log_posterior, 1e-4);
  options.priors = {"cov = [[1,8],[8,100]]"};
  EXPECT_NEAR(summary(fit(data, options), "corr[0,1]").mean, 0.8, 1e-12);
}

TEST(Joint, AColumnThatTheOthersDetermineIsNamed) {
  Options options = quick(mixture_of(1, {}, "mvnormal"));
  Data data = drawn(options, "mu=0 sigma=1 corr=0", 60, 3);
  for (int row = 0; row < 60; ++row)
    data.columns[2].values[row] = data.columns[0].values[row] - data.columns[1].values[row];
  options.burn_in = options.draws = options.thin = 8;
  const Fit result = fit(data, options);
  ASSERT_NE(problem(result, "collinear"), nullptr);
  EXPECT_NE(problem(result, "collinear")->message.find("'y2'"), std::string::npos);
}

TEST(Observations, RoundedValuesIntervalsAndBinsAreOneLikelihood) {
  Options options = quick(mixture_of(1, {"mu ~ normal(0, 10)", "sigma ~ half_normal(5)"}));
  Data histogram;
  histogram.bin_upper = {"edge", {0.5, 1.5, 2.5, 3.5, 4.5, infinity}};
  histogram.counts = {"n", {0, 2, 3, 0, 1, 0}};
  const Fit binned = fit(histogram, options);
  EXPECT_EQ(binned.observations, 6);
  const Data intervals = between({3.5, 0.5, 1.5, NAN, 1.5, 0.5, 1.5}, {4.5, 1.5, 2.5, NAN, 2.5, 1.5, 2.5});
  const Fit censored = fit(intervals, options);
  EXPECT_EQ(censored.rows_skipped, 1);
  EXPECT_EQ(censored.draws.values, binned.draws.values);
  options.rounded = 1;
  EXPECT_EQ(fit(column({1, 1, 2, 2, 2, 4}), options).draws.values, binned.draws.values);
}

/// Adjacent bins share the tails at their edges, which the careful terms of `component_log2_terms` do not.
TEST(Observations, BinsOfAMixtureWithALightComponent) {
  const Model model = unit_model(mixture_of(3), 1);
  Data bins;
  bins.bin_upper = {"edge", {}};
  for (int bin = 0; bin < 43; ++bin) bins.bin_upper->values.push_back(bin < 42 ? 0.7 * bin - 12 : infinity);
  const NewRows rows = encode_new_rows(model, bins, {});
  const State state =
      state_of(model, parse_parts(model, "w=[0.6,0.39999,0.00001] mu=[-2,1,9] sigma=[0.5,1,2]", "", false));
  States states = states_from({&state, 1});
  Task task = Target{&model, &rows.rows}.task();
  Evaluation unused;
  attach(task, states, unused);
  Eigen::ArrayXXd terms(3, rows.term_rows);
  component_log2_terms(task.job, terms.data(), 1);
  const double wanted = (terms * kernels::ln2).exp().colwise().sum().log().sum();
  for (const bool single : {false, true}) {
    EXPECT_NEAR(evaluate({&model, &rows.rows, single}, states, 1).log_likelihood()[0], wanted, single ? 5e-4 : 1e-10);
  }
}

TEST(Observations, ATruncatedNormalKeepsItsParameters) {
  Options options = quick(mixture_of(1));
  Data data = drawn(options, "mu=0 sigma=1", 100000);  // long enough to be compressed
  std::erase_if(data.columns[0].values, [](double value) { return value < 0.5; });
  options.truncate = Window{.lower = 0.5};
  const Fit result = fit(data, options);
  expect_recovered(result, {0, 1});
  EXPECT_LT(summary(result, "mu[0]").sd, 0.05);
  EXPECT_LT(result.nodes, 3000);
}

TEST(Observations, NewRowsKeepTheirOrderAndTheirWindows) {
  Options options = mixture_of(1, {}, "poisson");
  options.truncate = Window{.lower = 1};
  const Model model = unit_model(options, 1);
  const NewRows rows = encode_new_rows(model, between({0, NAN, 3, 0, 2}, {2, NAN, 3, 0, infinity}), options);
  const State state = state_of_draw(model, Values{1, 2});
  States states = states_from({&state, 1});
  Task task = Target{&model, &rows.rows}.task();
  Evaluation unused;
  attach(task, states, unused);
  Values terms(rows.term_rows);
  component_log2_terms(task.job, terms.data(), 1);
  const double seen = std::exp(2) - 1;
  const Values wanted = {4 / seen, NAN, 4 / (3 * seen), 0, 1 - 2 / seen};
  EXPECT_EQ(rows.entries[1].place, -1);
  for (const int row : {0, 2, 3, 4}) {
    const auto [place, window, log_constant] = rows.entries[row];
    EXPECT_NEAR(std::exp(log_constant) * std::exp2(terms[place] - terms[window]), wanted[row], 1e-12) << row;
  }
}

TEST(Refusals, NameTheCombinationOrTheCell) {
  using Change = void (*)(Data&, Options&);
  const std::vector<std::tuple<std::string, Change, std::string>> cases = {
      {"gamma", [](Data& d, Options&) { d.error = d.columns[0]; }, "--error does not go with --family gamma"},
      {"normal", [](Data& d, Options&) { d.trials = d.columns[0]; }, "--trials does not go with"},
      {"binomial", [](Data&, Options&) {}, "needs --trials"},
      {"binomial",
       [](Data& d, Options&) {
         d.trials = {"n", {3, 1, 3}};
       },
       "row 2, column 'y': 2 successes"},
      {"poisson", [](Data&, Options& o) { o.rounded = 1; }, "--rounded does not go with --family poisson"},
      {"mvnormal",
       [](Data&, Options& o) {
         o.truncate = Window{0, 9};
       },
       "--truncate does not go with"},
      {"mvnormal", [](Data& d, Options&) { d.columns.resize(9, d.columns[0]); }, "the limit is 8"},
      {"weibull", [](Data&, Options& o) { o.equal_scale = true; }, "--equal-scale does not go with"},
      {"lognormal", [](Data& d, Options&) { d.columns[0].values[2] = 0; }, "row 3, column 'y': a value under"},
      {"gamma",
       [](Data& d, Options&) {
         d = column({1e8, 1e8 + 1, 1e8 + 3});
       },
       "Use --family normal"},
      {"exponential", [](Data& d, Options&) { d.columns[0].values[0] = -1; }, "cannot be negative"},
      {"normal", [](Data&, Options& o) { o.rounded = 0; }, "a step above 0"},
      {"normal",
       [](Data&, Options& o) {
         o.truncate = Window{5, 1};
       },
       "LO below HI"},
      {"normal",
       [](Data&, Options& o) {
         o.truncate = Window{0, 2.5};
       },
       "row 3, column 'y': 3 lies outside"},
      {"normal", [](Data& d, Options&) { d.lower = d.columns[0]; }, "--lower and --upper go together"},
      {"normal", [](Data& d, Options&) { d.lower = d.upper = d.columns[0]; }, "give only one of"},
      {"normal",
       [](Data& d, Options&) {
         d.error = {"se", {1, -1, 1}};
       },
       "row 2, column 'se'"},
      {"normal",
       [](Data& d, Options&) {
         d = between({1, 3}, {2, 2});
       },
       "row 2, column 'low': the lower end"},
      {"gamma",
       [](Data& d, Options&) {
         d = between({1, NAN}, {2, 0});
       },
       "row 2, column 'high'"},
      {"poisson", [](Data& d, Options&) { d = between({1.2}, {1.8}); }, "holds no value"},
      {"normal", [](Data& d, Options&) { d.bin_upper = std::exchange(d.columns, {})[0]; }, "needs --counts"},
      {"normal",
       [](Data& d, Options&) {
         d.counts = d.bin_upper = {"edge", {1, 3, 2}};
         d.columns.clear();
       },
       "row 3, column 'edge': the bins' upper edges must rise"}};
  for (const auto& [family, change, words] : cases) {
    Data data = column({1, 2, 3});
    Options options = mixture_of(1, {}, family);
    change(data, options);
    EXPECT_TRUE(refuses([&] { fit(data, options); }, words));
  }
  const std::vector<std::pair<std::vector<std::string>, std::string>> priors = {
      {{"cov ~ inv_wishart(2, [[1,0,0],[0,1,0],[0,0,1]])"}, "degrees of freedom must be above 2"},
      {{"cov ~ inv_wishart(5, [[1,0],[0,1]])"}, "3 rows of 3 numbers"},
      {{"cov ~ inv_wishart(5, [[1,2,0],[2,1,0],[0,0,1]])"}, "positive definite"},
      {{"cov ~ inv_wishart(5, [[1,0,0],[0,1,0],[0,0,1]])", "sigma[0,1] = 2"}, "covers sigma and corr"},
      {{"corr ~ uniform(-1, 1)"}, "lkj_corr"},
      {{"corr[0,0,1] = 0.5"}, "all of a component's correlations"},
      {{"corr[0,1,0] = 0.5"}, "for columns i < j"},
      {{"corr = -0.9"}, "positive-definite"}};
  for (const auto& [texts, words] : priors) {
    EXPECT_TRUE(refuses([&, given = texts] { unit_model(mixture_of(2, given, "mvnormal"), 3); }, words));
  }
}

class RealData : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << "there is no " << folder_;
  }
  [[nodiscard]] Table read(const std::string& name, TableRequest request) const {
    request.path = folder_ + name;
    request.allow_infinite = true;
    return read_table(request);
  }

 private:
  std::string folder_ = MANYCHAIN_SOURCE_DIR "/../shared/data/";
};

TEST_F(RealData, PearsonsCrabs) {
  TableRequest request;
  request.columns = {"ratio_upper", "freq"};
  const Table table = read("pearson_crabs.csv", request);
  Data data;
  data.bin_upper = table.columns[0];
  data.counts = table.columns[1];
  const Fit result = fit(data, quick(mixture_of(2)));
  EXPECT_TRUE(result.converged);
  for (const auto& [name, likeliest] : std::map<std::string, double>{
           {"w[0]", 0.453}, {"mu[0]", 0.6326}, {"mu[1]", 0.6547}, {"sigma[0]", 0.0186}, {"sigma[1]", 0.0125}}) {
    EXPECT_LT(summary(result, name).q5, likeliest) << name;
    EXPECT_GT(summary(result, name).q95, likeliest) << name;
  }
}

TEST_F(RealData, RoundingMakesTheStampsPosteriorProper) {
  Options options = quick(mixture_of(3, {"richardson-green"}));
  options.rounded = 0.001;
  const Fit result = fit(column(read("stamps.csv", {}).columns[0].values), options);
  EXPECT_TRUE(result.converged);
  EXPECT_TRUE(result.problems.empty());
  EXPECT_TRUE(result.log_evidence.has_value());
}

}  // namespace
}  // namespace manychain
