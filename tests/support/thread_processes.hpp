// A communicator between threads, which stand in for processes.
#pragma once

#include <barrier>
#include <string>
#include <thread>

#include "data/error.hpp"
#include "solver/devices/communicator.hpp"
#include "solver/simulation.hpp"

namespace equipde {

class ThreadLink final : public Communicator::Link {
 public:
  struct Board {
    explicit Board(int size) : meeting(size), parts(size), messages(size) {}

    std::barrier<> meeting;
    std::vector<std::span<const std::byte>> parts;
    std::vector<std::span<const Communicator::Message>> messages;
  };

  explicit ThreadLink(Board& board) : board_(board) {}

  void all_gather(std::span<const std::byte> part, std::span<const int> /*sizes*/,
                  std::span<std::byte> all) override {
    board_.parts[rank] = part;
    board_.meeting.arrive_and_wait();
    auto next = all.begin();
    for (const auto bytes : board_.parts) next = std::ranges::copy(bytes, next).out;
    board_.meeting.arrive_and_wait();
  }

  void transfer(std::span<const Communicator::Message> sent,
                std::span<Communicator::Message> received) override {
    board_.messages[rank] = sent;
    board_.meeting.arrive_and_wait();
    for (auto& [peer, values] : received)
      std::ranges::copy(std::ranges::find(board_.messages[peer], rank, &Communicator::Message::peer)->values,
                        values.begin());
    board_.meeting.arrive_and_wait();
  }

 private:
  Board& board_;
};

/// Returns the kind and message of each process's error, or "".
inline std::vector<std::string> run_as_processes(int size, const std::function<void(Communicator&)>& work) {
  ThreadLink::Board board(size);
  std::vector<std::string> errors(size);
  const auto process = [&](int rank) {
    ThreadLink link(board);
    link.rank = rank;
    link.size = size;
    Communicator processes(link);
    try {
      processes.together([&] { work(processes); });
    } catch (const InputError& error) {
      errors[rank] = std::string("input: ") + error.what();
    } catch (const Diverged& error) {
      errors[rank] = std::string("diverged: ") + error.what();
    }
  };
  std::vector<std::jthread> threads(size);
  for (int rank = 0; rank < size; ++rank) threads[rank] = std::jthread(process, rank);
  threads.clear();
  return errors;
}

}  // namespace equipde
