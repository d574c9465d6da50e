// A slow sampler that shares no code and no move with manychain: Gibbs with labels, under parallel tempering.
// At heat h the target is the posterior of the first h rows; a fraction b of a row counts as sum_k w_k f_k(y)^b. That
// is the prior at h = 0, so stepping stones give the evidence without any prior's normaliser. make_cases.py writes the
// input and reads the output.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

using Vector = std::vector<double>;
constexpr double impossible = -1e300;  // -ffast-math knows no infinity

double square(double x) { return x * x; }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
std::size_t rows_at(double heat) { return static_cast<std::size_t>(std::ceil(heat)); }
double share_of_row(double heat, int row) { return std::min(heat - row, 1.0); }
double log_sum(double a, double b) { return std::max(a, b) + softplus(-std::abs(a - b)); }

enum class Kind { normal, student_t, uniform, gamma, inv_gamma, lognormal, shared_gamma };

/// The prior of a location u, or of exp(power u), where u is the log of a scale or rate.
struct Law {
  Kind kind = Kind::normal;
  double power = 0, a = 0, b = 0, c = 0;

  [[nodiscard]] double log_density(double u, double shared_rate) const {
    const double log_x = power * u;
    if (std::abs(log_x) > 300) return impossible;
    const double x = power == 0 ? u : std::exp(log_x);
    switch (kind) {
      case Kind::normal:
        return log_x - square((x - a) / b) / 2;
      case Kind::student_t:
        return log_x - (a + 1) / 2 * std::log1p(square((x - b) / c) / a);
      case Kind::uniform:
        return x > a && x < b ? log_x : impossible;
      case Kind::gamma:
        return a * log_x - b * x;
      case Kind::inv_gamma:
        return -a * log_x - b / x;
      case Kind::lognormal:
        return -square((log_x - a) / b) / 2;
      default:
        return 2 * log_x - shared_rate * x;
    }
  }
  [[nodiscard]] double width() const {
    if (power != 0) return 1.5;
    return kind == Kind::normal ? b : kind == Kind::student_t ? 2 * c : b - a;
  }
};

struct Problem {
  bool poisson = false, equal_scale = false, ordered = false;
  int components = 0, columns = 0, rows = 0, temperatures = 0, rounds = 0, replicates = 0;
  Vector alpha;
  std::vector<Law> location_law, scale_law;  ///< [component][column]
  std::vector<Vector> y;                     ///< [column][row]
  Vector left_out;                           ///< [row]: the part of its log density that no parameter touches.
  double log_spread = 0;
};

struct State {
  Vector log_w, location, log_scale;
  double shared_rate = 1;  ///< Richardson and Green's beta.
  double log_likelihood = 0;
  Vector shares;  ///< [component][row]: the labels' conditional probabilities.
};

class Sampler {
 public:
  explicit Sampler(Problem problem) : p_(std::move(problem)), top_(p_.rows), total_(p_.rows) {
    for (int t = 0; t < p_.temperatures; ++t) ladder_.push_back(p_.rows * std::pow(t / (p_.temperatures - 1.0), 3));
  }

  /// Spaces the temperatures so that neighbours refuse a swap equally often.
  void tune() {
    start();
    for (int stage = 0; stage < 6; ++stage) {
      const Tally tally = run(p_.rounds / 40 * (1 + stage));
      Vector barrier(1);
      for (const double refused : tally.refused) barrier.push_back(barrier.back() + refused + 1e-6);
      const Vector old = ladder_;
      for (int t = 1, i = 0; t + 1 < p_.temperatures; ++t) {
        const double goal = barrier.back() * t / (p_.temperatures - 1);
        while (barrier[i + 1] < goal) ++i;
        ladder_[t] = std::lerp(old[i], old[i + 1], (goal - barrier[i]) / (barrier[i + 1] - barrier[i]));
      }
      for (int t = 0; t < p_.temperatures; ++t) evaluate(states_[t], ladder_[t]);
    }
  }

  /// Prints one line: the log evidence, then the mean and mean square of each weight, location and scale.
  void replicate() {
    start();
    run(p_.rounds / 4);
    const Tally tally = run(p_.rounds);
    double evidence = 0;
    for (const double stone : tally.stones) evidence += stone - std::log(p_.rounds / 2);
    std::cout << evidence;
    for (const double sum : tally.moments) std::cout << ' ' << sum / p_.rounds;
    std::cout << '\n';
  }

 private:
  struct Tally {
    Vector refused, stones, moments;
  };

  double uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }
  int below(int count) { return static_cast<int>(engine_() % count); }
  double log_gamma_draw(double shape) {
    return std::log(std::gamma_distribution<>(shape + 1)(engine_)) + std::log(uniform()) / shape;
  }
  [[nodiscard]] double place(int column, int row) const {
    return p_.poisson ? std::log(p_.y[column][row] + 0.5) : p_.y[column][row];
  }

  /// Components start on data points, with a common scale.
  void start() {
    states_.assign(p_.temperatures, {});
    for (int t = 0; t < p_.temperatures; ++t) {
      State& s = states_[t];
      s.log_w.assign(p_.components, -std::log(p_.components));
      s.log_scale.assign(p_.scale_law.size(), p_.log_spread - 1 - uniform());
      for (int k = 0; k < p_.components; ++k) {
        const int row = below(p_.rows);
        for (int d = 0; d < p_.columns; ++d) s.location.push_back(place(d, row));
      }
      evaluate(s, ladder_[t]);
    }
  }

  void evaluate(State& s, double heat) {
    const std::size_t n = rows_at(heat);
    s.shares.resize(p_.components * n);
    std::fill_n(top_.begin(), n, impossible);
    std::fill_n(total_.begin(), n, 0);
    for (int k = 0; k < p_.components; ++k) {
      double* term = s.shares.data() + k * n;
      for (std::size_t i = 0; i < n; ++i) term[i] = p_.left_out[i];
      for (int d = 0; d < p_.columns; ++d) {
        const double* y = p_.y[d].data();
        const double u = s.location[k * p_.columns + d];
        if (p_.poisson) {
          const double rate = std::exp(u);
          for (std::size_t i = 0; i < n; ++i) term[i] += y[i] * u - rate;
        } else {
          const double v = s.log_scale[k * p_.columns + d];
          const double half_precision = std::exp(-2 * v) / 2;
          for (std::size_t i = 0; i < n; ++i) term[i] -= v + square(y[i] - u) * half_precision;
        }
      }
      if (n > 0) term[n - 1] *= share_of_row(heat, static_cast<int>(n) - 1);
      for (std::size_t i = 0; i < n; ++i) top_[i] = std::max(top_[i], term[i] += s.log_w[k]);
    }
    for (int k = 0; k < p_.components; ++k) {
      double* term = s.shares.data() + k * n;
      for (std::size_t i = 0; i < n; ++i) total_[i] += term[i] = std::exp(std::max(term[i] - top_[i], -200.0));
    }
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += top_[i] + std::log(total_[i]);
    s.log_likelihood = sum;
    for (int k = 0; k < p_.components; ++k) {
      for (std::size_t i = 0; i < n; ++i) s.shares[k * n + i] /= total_[i];
    }
  }

  /// Neal's slice sampler, shrinking from an interval of a width that does not depend on x.
  template <class Density>
  void slice(double& x, double width, Density density) {
    const double level = density(x) + std::log(uniform());
    double low = x - 8 * width * uniform();
    double high = low + 8 * width;
    for (int tries = 0; tries < 60; ++tries) {
      const double next = std::lerp(low, high, uniform());
      if (density(next) >= level) {
        x = next;
        return;
      }
      (next < x ? low : high) = next;
    }
  }

  /// Draws the labels, then everything else given them.
  void gibbs(State& s, double heat) {
    const std::size_t n = rows_at(heat);
    Vector& left = top_;
    Vector& label = total_;
    for (std::size_t i = 0; i < n; ++i) left[i] = uniform(), label[i] = 0;
    for (int k = 0; k + 1 < p_.components; ++k) {
      for (std::size_t i = 0; i < n; ++i) left[i] -= s.shares[k * n + i], label[i] += left[i] > 0 ? 1 : 0;
    }
    double log_total = impossible;
    for (int k = 0; k < p_.components; ++k) {
      const auto held = static_cast<double>(std::count(label.data(), label.data() + n, k));
      s.log_w[k] = log_gamma_draw(p_.alpha[k] + held);
      log_total = log_sum(log_total, s.log_w[k]);
    }
    for (double& log_w : s.log_w) log_w -= log_total;
    for (int d = 0; d < p_.columns; ++d) update_column(s, heat, d, label);
    if (!p_.poisson && p_.scale_law[0].kind == Kind::shared_gamma) {
      double rate = p_.scale_law[0].a;
      for (const double v : s.log_scale) rate += std::exp(-2 * v);
      s.shared_rate = std::gamma_distribution<>(0.2 + 2 * p_.components, 1 / rate)(engine_);
    }
    evaluate(s, heat);
  }

  void update_column(State& s, double heat, int d, const Vector& label) {
    const auto update_scale = [&](int at, double count, double squares) {
      slice(s.log_scale[at], 1 / std::sqrt(2 * count + 0.3), [&](double v) {
        return p_.scale_law[at].log_density(v, s.shared_rate) - count * v - squares * std::exp(-2 * v) / 2;
      });
    };
    double all_squares = 0;
    for (int k = 0; k < p_.components; ++k) {
      const int at = k * p_.columns + d;
      const Law& law = p_.location_law[at];
      double& u = s.location[at];
      const double origin = p_.poisson ? 0 : u;
      double count = 0, sum = 0, squares = 0;
      for (int i = 0, n = static_cast<int>(rows_at(heat)); i < n; ++i) {
        const double mine = label[i] == k ? share_of_row(heat, i) : 0;
        count += mine;
        sum += mine * (p_.y[d][i] - origin);
        squares += mine * square(p_.y[d][i] - origin);
      }
      if (p_.poisson) {
        slice(u, 1 / std::sqrt(sum + 0.2),
              [&](double x) { return law.log_density(x, 0) + sum * x - count * std::exp(x); });
        continue;
      }
      const double precision = std::exp(-2 * s.log_scale[at]);
      const auto scatter = [&](double x) { return squares - 2 * (x - origin) * sum + count * square(x - origin); };
      slice(u, 1 / std::sqrt(count * precision + 1 / square(law.width())),
            [&](double x) { return law.log_density(x, 0) - precision * scatter(x) / 2; });
      all_squares += scatter(u);
      if (!p_.equal_scale) update_scale(at, count, std::max(scatter(u), 0.0));
    }
    if (!p_.equal_scale) return;
    update_scale(d, heat, all_squares);
    for (int k = 1; k < p_.components; ++k) s.log_scale[k * p_.columns + d] = s.log_scale[d];
  }

  /// The prior, under component `as`, of component k's locations and scales.
  [[nodiscard]] double log_prior(const State& s, int k, int as) const {
    double sum = 0;
    for (int d = 0; d < p_.columns; ++d) {
      sum += p_.location_law[as * p_.columns + d].log_density(s.location[k * p_.columns + d], 0);
      if (!p_.poisson)
        sum += p_.scale_law[as * p_.columns + d].log_density(s.log_scale[k * p_.columns + d], s.shared_rate);
    }
    return sum;
  }

  void swap_labels(State& s) {
    const int a = below(p_.components);
    const int b = below(p_.components);
    const double ratio = log_prior(s, a, b) + log_prior(s, b, a) - log_prior(s, a, a) - log_prior(s, b, b) +
                         (p_.alpha[a] - p_.alpha[b]) * (s.log_w[b] - s.log_w[a]);
    if (a == b || std::log(uniform()) > ratio) return;
    for (Vector* values : {&s.log_w, &s.location, &s.log_scale, &s.shares}) {
      const auto size = std::ssize(*values) / p_.components;
      std::swap_ranges(values->begin() + a * size, values->begin() + (a + 1) * size, values->begin() + b * size);
    }
  }

  [[nodiscard]] double bandwidth(const State& s, int at) const {
    return p_.poisson ? 0.5 : std::exp(s.log_scale[at]) / 2;
  }

  /// The density with which `metropolis` puts a component on a data point.
  double log_birth_density(const State& s, int k, int rows) {
    double density = 0;
    const std::span terms(top_.data(), rows);
    std::ranges::fill(terms, 0);
    for (int d = 0; d < p_.columns; ++d) {
      const int at = k * p_.columns + d;
      const double width = bandwidth(s, at);
      for (int i = 0; i < rows; ++i) terms[i] -= square((s.location[at] - place(d, i)) / width) / 2;
      density -= std::log(width);
      if (!p_.poisson && !p_.equal_scale) density -= square((s.log_scale[at] - p_.log_spread + 2) / 2) / 2;
    }
    const double top = *std::ranges::max_element(terms);
    double sum = 0;
    for (const double term : terms) sum += std::exp(std::max(term - top, -200.0));
    return density + top + std::log(sum);
  }

  /// With the labels summed out: changes one component's odds against the rest, and at times moves it to a data point.
  /// Tempering alone misses narrow modes.
  void metropolis(State& s, double heat) {
    const int k = below(p_.components);
    double rest = impossible;
    double rest_alpha = 0;
    for (int j = 0; j < p_.components; ++j) {
      if (j != k) rest = log_sum(rest, s.log_w[j]), rest_alpha += p_.alpha[j];
    }
    const double odds =
        s.log_w[k] - rest + gaussian_(engine_) * std::exp(4 * uniform() - 2.5) / std::min(p_.alpha[k], 1.0);
    State& next = spare_[0];
    copy_parameters(s, next);
    for (double& log_w : next.log_w) log_w -= rest + softplus(odds);
    next.log_w[k] = -softplus(-odds);
    double ratio = p_.alpha[k] * (next.log_w[k] - s.log_w[k]) - rest_alpha * (softplus(odds) + rest);
    if (below(3) == 0) {
      const int rows = static_cast<int>(rows_at(std::max(heat, 1.0)));
      const int row = below(rows);
      for (int d = 0; d < p_.columns; ++d) {
        const int at = k * p_.columns + d;
        if (!p_.poisson && !p_.equal_scale) next.log_scale[at] = p_.log_spread - 2 + 2 * gaussian_(engine_);
        next.location[at] = place(d, row) + bandwidth(next, at) * gaussian_(engine_);
      }
      ratio +=
          log_prior(next, k, k) - log_prior(s, k, k) + log_birth_density(s, k, rows) - log_birth_density(next, k, rows);
    }
    evaluate(next, heat);
    if (std::log(uniform()) < ratio + next.log_likelihood - s.log_likelihood) std::swap(s, next);
  }

  static void copy_parameters(const State& from, State& to) {
    to.log_w = from.log_w;
    to.location = from.location;
    to.log_scale = from.log_scale;
    to.shared_rate = from.shared_rate;
  }

  void record(const State& s, Vector& moments) const {
    std::vector<int> order(p_.components);
    std::iota(order.begin(), order.end(), 0);
    if (p_.ordered) std::ranges::sort(order, {}, [&](int k) { return s.location[k * p_.columns]; });
    Vector values;
    for (const int k : order) {
      values.push_back(std::exp(s.log_w[k]));
      for (int at = k * p_.columns; at < (k + 1) * p_.columns; ++at) {
        values.push_back(p_.poisson ? std::exp(s.location[at]) : s.location[at]);
        if (!p_.poisson) values.push_back(std::exp(s.log_scale[at]));
      }
    }
    moments.resize(2 * values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      moments[2 * i] += values[i], moments[2 * i + 1] += square(values[i]);
  }

  /// Even and odd pairs of temperatures take turns to swap.
  Tally run(int rounds) {
    Tally tally{Vector(p_.temperatures - 1), Vector(p_.temperatures - 1, impossible), {}};
    for (int round = 0; round < rounds; ++round) {
      for (int t = 0; t < p_.temperatures; ++t) {
        gibbs(states_[t], ladder_[t]);
        if (p_.components > 1) metropolis(states_[t], ladder_[t]);
        if (!p_.ordered) swap_labels(states_[t]);
      }
      for (int t = round % 2; t + 1 < p_.temperatures; t += 2) {
        for (int side = 0; side < 2; ++side) {
          copy_parameters(states_[t + 1 - side], spare_[side]);
          evaluate(spare_[side], ladder_[t + side]);
        }
        const double up = spare_[1].log_likelihood - states_[t].log_likelihood;
        const double ratio = up + spare_[0].log_likelihood - states_[t + 1].log_likelihood;
        tally.stones[t] = log_sum(tally.stones[t], up);
        tally.refused[t] += 1 - std::exp(std::min(ratio, 0.0));
        if (std::log(uniform()) < ratio) std::swap(states_[t], spare_[0]), std::swap(states_[t + 1], spare_[1]);
      }
      record(states_.back(), tally.moments);
    }
    return tally;
  }

  Problem p_;
  Vector top_, total_, ladder_;
  std::vector<State> states_;
  State spare_[2];
  std::mt19937_64 engine_;
  std::normal_distribution<> gaussian_;
};

std::vector<Law> read_laws(int count) {
  const std::map<std::string, Kind> kinds = {{"normal", Kind::normal},
                                             {"student_t", Kind::student_t},
                                             {"uniform", Kind::uniform},
                                             {"gamma", Kind::gamma},
                                             {"inv_gamma", Kind::inv_gamma},
                                             {"lognormal", Kind::lognormal},
                                             {"shared_gamma", Kind::shared_gamma}};
  std::vector<Law> laws(count);
  for (Law& law : laws) {
    std::string name;
    std::cin >> name >> law.power >> law.a >> law.b >> law.c;
    law.kind = kinds.at(name);
  }
  return laws;
}

Problem read_problem() {
  Problem p;
  std::cin >> p.poisson >> p.equal_scale >> p.ordered >> p.components >> p.columns >> p.rows >> p.temperatures >>
      p.rounds >> p.replicates >> p.log_spread;
  p.alpha.resize(p.components);
  for (double& alpha : p.alpha) std::cin >> alpha;
  p.location_law = read_laws(p.components * p.columns);
  p.scale_law = read_laws(p.poisson ? 0 : p.components * p.columns);
  p.y.assign(p.columns, Vector(p.rows));
  p.left_out.resize(p.rows);
  for (Vector& column : p.y) {
    for (int i = 0; i < p.rows; ++i) {
      std::cin >> column[i];
      p.left_out[i] -= p.poisson ? std::lgamma(column[i] + 1) : std::log(2 * std::numbers::pi) / 2;
    }
  }
  return p;
}

}  // namespace

int main() {
  const Problem problem = read_problem();
  if (!std::cin) return 2;
  std::cout.precision(17);
  Sampler sampler(problem);
  sampler.tune();
  for (int i = 0; i < problem.replicates; ++i) sampler.replicate();
}
