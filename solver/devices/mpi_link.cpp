// A communicator's link through MPI. Any error in MPI itself ends all processes, as is its default.
#include "solver/devices/mpi_link.hpp"

#include <mpi.h>

#include <numeric>

namespace equipde {
namespace {

class MpiLink final : public Communicator::Link {
 public:
  MpiLink() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_on_machine);
    MPI_Comm_size(machine, &size_on_machine);
    MPI_Comm_free(&machine);
  }

  /// The launcher kills the others once one process exits with an error, so all wait for the leader's
  /// message.
  ~MpiLink() override {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

  void all_gather(std::span<const std::byte> part, std::span<const int> sizes,
                  std::span<std::byte> all) override {
    std::vector<int> starts(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    MPI_Allgatherv(part.data(), sizes[rank], MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
  }

  void transfer(std::span<const Communicator::Message> sent,
                std::span<Communicator::Message> received) override {
    std::vector<MPI_Request> requests(sent.size() + received.size());
    auto request = requests.begin();
    for (auto& [peer, values] : received)
      MPI_Irecv(values.data(), count_of(values), MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &*request++);
    for (const auto& [peer, values] : sent)
      MPI_Isend(values.data(), count_of(values), MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &*request++);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

 private:
  static int count_of(const std::vector<double>& values) { return static_cast<int>(values.size()); }
};

}  // namespace
}  // namespace equipde

equipde::Communicator::Link* equipde_mpi() { return new equipde::MpiLink; }
