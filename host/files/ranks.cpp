// Units are dealt to the ranks beforehand, so the only messages are a greeting, the list of saved units, and results.
#include "host/files/ranks.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "host/batch/stream.hpp"
#include "host/files/packing.hpp"
#include "host/support/random.hpp"
#include "kernels/cpu/parallel.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t message_bytes = 1'000'000;

struct Message {
  std::string error;
  std::vector<std::string> items;
};

void packed(auto& side, Message& message) { side(message.error, message.items); }

void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

bool launched() {
  // Open MPI, MPICH and Slurm's PMI-2 give the size; Slurm's PMIx gives only the rank.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::string_view(size) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

std::unique_ptr<MpiLink> load_link() {
  // Global, since Open MPI's own plug-ins look its symbols up.
  void* const module = dlopen("libmanychain_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* const entry = module == nullptr ? nullptr : dlsym(module, "manychain_mpi_link");
  if (entry == nullptr) {
    throw InputError(
        fmt::format("an MPI launcher started this run, but manychain was built without MPI ({}). Install "
                    "libopenmpi-dev and build again, or run it as one process",
                    dlerror()));
  }
  return std::unique_ptr<MpiLink>(reinterpret_cast<decltype(&manychain_mpi_link)>(entry)());
}

Message receive(MpiLink& link, int from) {
  for (;; rest()) {
    if (const auto bytes = link.poll(from)) return unpack<Message>(*bytes);
  }
}

/// Each round of units goes to all ranks, from a rank that changes by round, so that no rank gets every hard scenario.
int owner(std::size_t unit, int ranks) { return static_cast<int>((unit + mix_key(0, unit / ranks) % ranks) % ranks); }

/// `saved` has a character for each unit, which is not 0 if it needs no work.
std::deque<std::size_t> dealt(const std::string& saved, int rank, int ranks) {
  std::deque<std::size_t> units;
  for (std::size_t unit = 0; unit < saved.size(); ++unit) {
    if (saved[unit] == 0 && owner(unit, ranks) == rank) units.push_back(unit);
  }
  return units;
}

Stream<std::string> stream_of(Crew& crew, const std::deque<std::size_t>& own, const Workload& units) {
  const auto work = [&](std::size_t index, const Worker& worker) {
    std::string record = units.work(own[index], worker);
    if (units.journal != nullptr) units.journal->append(own[index], record);
    return record;
  };
  return {crew, own.size(), work, [](const std::string& record) { return record.capacity(); }};
}

void follow(MpiLink& link, Crew& crew, const Workload& units) {
  const std::deque<std::size_t> own = dealt(receive(link, 0).items.at(0), link.rank, link.size);
  Stream<std::string> stream = stream_of(crew, own, units);
  for (std::size_t sent = 0; sent < own.size();) {
    Message message;
    for (std::size_t bytes = 0; sent < own.size() && bytes < message_bytes && (bytes == 0 || stream.ready()); ++sent) {
      bytes += message.items.emplace_back(stream.next([] {})).size();
    }
    link.send(0, pack(std::move(message)));
  }
}

/// Another rank's records, as the first rank sees them.
struct Inbox {
  int rank = 0;
  std::deque<std::size_t> due;
  std::deque<std::string> records;
  std::size_t bytes = 0;

  void collect(MpiLink& link, Journal* journal) {
    if (due.empty() || bytes > 4 * message_bytes) return;
    const auto received = link.poll(rank);
    if (!received) return;
    auto message = unpack<Message>(*received);
    if (!message.error.empty()) throw std::runtime_error(message.error);
    for (std::string& record : message.items) {
      if (journal != nullptr) journal->append(due.front(), record);
      due.pop_front();
      bytes += record.size();
      records.push_back(std::move(record));
    }
  }

  std::string pop() {
    std::string record = std::move(records.front());
    records.pop_front();
    bytes -= record.size();
    return record;
  }
};

void lead(MpiLink* link, Crew& crew, const Workload& units) {
  const int ranks = link == nullptr ? 1 : link->size;
  std::string saved(units.count, 0);
  for (std::size_t unit = 0; units.journal != nullptr && unit < units.count; ++unit) {
    saved[unit] = units.journal->has(unit) ? 1 : 0;
  }
  std::vector<Inbox> inboxes;
  for (int rank = 1; rank < ranks; ++rank) {
    link->send(rank, pack(Message{{}, {saved}}));
    inboxes.push_back({rank, dealt(saved, rank, ranks), {}});
  }
  const std::deque<std::size_t> own = dealt(saved, 0, ranks);
  Stream<std::string> stream = stream_of(crew, own, units);
  stream.start();

  auto done = static_cast<double>(std::ranges::count(saved, 1));
  Clock::time_point next_report = Clock::now();
  const std::function<void()> idle = [&] {
    for (Inbox& inbox : inboxes) inbox.collect(*link, units.journal);
    if (units.journal != nullptr) units.journal->sync_if_due();
    units.idle(done / static_cast<double>(units.count));
    next_report = Clock::now() + std::chrono::milliseconds(20);
  };
  const auto record_of = [&](std::size_t unit) {
    if (saved[unit] != 0) return units.journal->read(unit);
    if (owner(unit, ranks) == 0) return stream.next(idle);
    Inbox& inbox = inboxes[owner(unit, ranks) - 1];
    while (inbox.records.empty()) {
      idle();
      if (inbox.records.empty()) rest();
    }
    return inbox.pop();
  };
  for (std::size_t unit = 0; unit < units.count; ++unit) {
    units.take(record_of(unit));
    done += saved[unit] == 0 ? 1 : 0;
    if (Clock::now() > next_report) idle();
  }
}

}  // namespace

void Ranks::join(const std::function<void(Ranks&)>& body) {
  Ranks ranks;
  if (launched()) ranks.link_ = load_link();
  try {
    body(ranks);
  } catch (const std::exception& error) {
    if (ranks.leads()) throw;
    // Were this rank to exit, the launcher would end the first before it could say why.
    ranks.link_->send(0, pack(Message{fmt::format("rank {}: {}", ranks.link_->rank, error.what()), {}}));
    for (;;) rest();
  }
}

std::unique_ptr<Crew> Ranks::crew(const Options& options, const Load& load) const {
  if (!link_) return std::make_unique<Crew>(options.device, options.threads, load);
  const int share = std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / link_->local_size);
  const int threads = options.threads > 0 ? options.threads : std::min(thread_count(0), share);
  return std::make_unique<Crew>(options.device, threads, load, link_->local_rank);
}

void Ranks::agree(const std::string& fingerprint) {
  if (!leads()) return link_->send(0, pack(Message{{}, {fingerprint}}));
  for (int rank = 1; link_ && rank < link_->size; ++rank) {
    const Message message = receive(*link_, rank);
    if (!message.error.empty()) throw InputError(message.error);
    if (message.items.at(0) == fingerprint) continue;
    throw InputError(fmt::format("all ranks need the same data and options, but from rank 0 to rank {}, {}", rank,
                                 difference(fingerprint, message.items[0])));
  }
}

void Ranks::run(Crew& crew, const Workload& units) {
  leads() ? lead(link_.get(), crew, units) : follow(*link_, crew, units);
  if (link_) link_->finish();
}

}  // namespace manychain
