// Learns a tuning from the pooled chains.
#include "host/sampler/tuner.hpp"

#include <algorithm>
#include <cmath>

namespace manychain {
namespace {

constexpr std::size_t most_members = 26;  // the modes' own and one wide member fill the rest of a lookup table
constexpr std::size_t most_anchors = kernels::lookup_size - most_members - 1;

/// The factor on a random walk's scale that moves its acceptance from `rate` toward `wanted`.
double rescaling(double rate, double wanted) {
  return std::clamp(std::log(0.7 * wanted) / std::log(0.7 * std::max(rate, 1e-4)), 0.2, 3.0);
}

/// Interleaves the moves evenly. Moves that use the proposal stay together, since each hands its density to the next.
std::vector<Move> interleave(const std::array<int, kernels::move_count>& turns) {
  std::vector<Move> schedule;
  const int passes = turns[static_cast<int>(Move::nudge)] > 1 ? 2 : 1;
  for (int pass = 0; pass < passes; ++pass) {
    for (const bool with_proposal : {true, false}) {
      std::vector<std::pair<double, Move>> places;
      for (int i = 0; i < kernels::move_count; ++i) {
        const auto move = static_cast<Move>(i);
        if ((move == Move::jump || move == Move::glide) != with_proposal) continue;
        const int count = (turns.at(i) + (pass + i) % passes) / passes;
        for (int turn = 0; turn < count; ++turn) places.emplace_back((turn + 0.5) / count, move);
      }
      std::ranges::sort(places);
      for (const auto& [place, move] : places) schedule.push_back(move);
    }
  }
  return schedule;
}

}  // namespace

std::string_view move_name(Move move) {
  constexpr std::array<std::string_view, kernels::move_count> names = {"random-walk", "jump",  "glide",       "nudge",
                                                                       "redraw",      "trade", "split-merge", "swap"};
  return names.at(static_cast<int>(move));
}

Tuner::Tuner(const Model& model, const Modes& modes, const Options& options, bool brief)
    : model_(model),
      modes_(modes),
      plain_(options.moves == Moves::random_walk),
      brief_(brief),
      step_size_(options.step_size),
      members_(modes.massive(brief ? 3 : 16, 7)),
      walk_scale_(2.38 / std::sqrt(model.dimension())) {
  tuning_.key = modes.key;
  for (Member& member : members_) member.weight = std::sqrt(member.weight);
  schedule(nullptr);
  publish();
}

Eigen::Index Tuner::appetite() const {
  const Eigen::Index dimension = model_.dimension();
  const Eigen::Index for_each = dimension * (dimension / 2 + (brief_ ? 20 : 60));
  return std::clamp<Eigen::Index>(2 * std::ssize(members_) * for_each, brief_ ? 384 : 2048, 16384);
}

void Tuner::learn(const Target& target, const States& states, const Acceptance& acceptance, bool enrich, int threads) {
  if (acceptance.used(Move::walk))
    walk_scale_ *= rescaling(acceptance.rate(Move::walk), 0.25 + 0.2 / model_.dimension());
  if (acceptance.used(Move::glide)) {
    tuning_.glide = std::clamp(tuning_.glide * rescaling(acceptance.rate(Move::glide), 0.3), 1e-3, 0.9);
  }
  std::size_t wanted = members_.size();
  if (!plain_ && (enrich || acceptance.rate(Move::jump) < (brief_ ? 0.5 : 0.65))) {
    const double dimension = model_.dimension();
    const double supported = static_cast<double>(states.rows()) / (dimension * (dimension / 2 + 20));
    const double affordable = 3 + 3 * target.cost() / (0.08 * dimension * (dimension + 3) + 4);
    const double doubled = std::max(2.0 * static_cast<double>(wanted), brief_ ? 2.0 : 4.0);
    wanted =
        std::max(wanted, static_cast<std::size_t>(std::min({doubled, supported, affordable, double{most_members}})));
  }
  refit(members_, states, wanted, brief_ ? 4 : 6, threads);
  schedule(&acceptance);
  publish();
}

/// While most jumps are taken, little else is needed. Otherwise each move gets turns by its acceptance, and never none.
void Tuner::schedule(const Acceptance* acceptance) {
  using enum Move;
  std::array<int, kernels::move_count> turns{};
  const auto give = [&](Move move, int count) { turns.at(static_cast<int>(move)) = count; };
  const auto by_merit = [&](Move move, int most, double good) {
    const double merit = acceptance == nullptr || !acceptance->used(move) ? 0.3 : acceptance->rate(move) / good;
    give(move, std::clamp(static_cast<int>(std::lround(most * std::sqrt(merit))), 1, most));
  };
  give(walk, 1);
  if (!plain_ && acceptance != nullptr && acceptance->rate(jump) > 0.5) {
    give(jump, 14);
    give(glide, 1);
  } else if (!plain_) {
    by_merit(jump, 12, 0.25);
    give(glide, acceptance == nullptr ? 1 : 4);
    if (model_.components > 1) {
      give(nudge, acceptance == nullptr ? 2 : 4);
      by_merit(redraw, 3, 0.1);
      if (!model_.symmetric()) by_merit(swap, 3, 0.1);
    }
    if (model_.log_ratios > 0) {
      by_merit(trade, 3, 0.3);
      by_merit(split_merge, 4, 0.1);
    }
  }
  tuning_.schedule = interleave(turns);
}

/// The proposal also keeps a little weight on each mode, so that one which the chains have left can be found again, and
/// on one wide member for the tails.
void Tuner::publish() {
  std::vector<Member> proposal = members_;
  Member wide = pooled(members_, true);
  const double total = wide.weight;
  std::vector<Member> anchors = modes_.massive(most_anchors, brief_ ? 7 : 12);
  for (std::size_t i = 0; anchors.size() > 1 && i < anchors.size(); ++i) {
    anchors[i].weight = total * (plain_ ? 0.1 : 0.004 + 0.02 * std::sqrt(anchors[i].weight));
    proposal.push_back(std::move(anchors[i]));
  }
  wide.weight *= 0.03;
  wide.factor *= 1 + 2.5 / std::sqrt(model_.dimension());
  proposal.push_back(std::move(wide));
  set_proposal(tuning_, proposal);
  const Eigen::Index dimension = model_.dimension();
  set_walk(tuning_, step_size_ ? Eigen::MatrixXd(*step_size_ * Eigen::MatrixXd::Identity(dimension, dimension))
                               : walk_scale_ * pooled(members_, false).factor);
}

}  // namespace manychain
