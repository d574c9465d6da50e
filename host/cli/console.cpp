// Writes to the standard streams.
#include "host/cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "host/files/file.hpp"

namespace manychain {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

std::string duration_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); }

void notify(std::string_view message) { std::fputs(fmt::format("manychain: {}\n", message).c_str(), stderr); }

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(clear_line, stderr);
}

Progress ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return
      [this](std::string_view stage, double done) { update(stage, std::isnan(done) ? 0 : std::clamp(done, 0., 1.)); };
}

void ProgressBar::print_above(std::string_view text) {
  if (drawn_ && isatty(STDOUT_FILENO) != 0) {
    std::fputs(clear_line, stderr);
    next_drawing_ = Clock::now();
  }
  print(text);
}

void ProgressBar::update(std::string_view stage, double done) {
  const Clock::time_point now = Clock::now();
  // The share falls when a run finds that it needs more draws.
  if (stage != stage_ || done < last_done_) {
    stage_ = stage;
    since_ = now;
    done_since_ = done;
  }
  last_done_ = done;
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(100);

  constexpr std::size_t cells = 30;
  const std::string filled(static_cast<std::size_t>(done * cells), '#');
  std::string line = fmt::format("{} [{:<{}}] {:3.0f}%", stage, filled, cells, 100 * done);
  if (done > done_since_) {
    const double elapsed = std::chrono::duration<double>(now - since_).count();
    line += fmt::format(", {} left", duration_text(elapsed * (1 - done) / (done - done_since_)));
  }
  std::fputs((clear_line + line.substr(0, terminal_width() - 1)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace manychain
