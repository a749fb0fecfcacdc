#include "solver/runs/shared_run_file.hpp"

#include <nlohmann/json.hpp>

namespace equipde {
namespace {

struct RowRequest {
  int plane;
  int first_row;
  std::size_t cells;
};

/// The leader's, on every process.
std::optional<SavedRun> shared(Communicator& processes, std::optional<SavedRun> saved) {
  using nlohmann::json;
  const auto members = [](SavedRun& run, Checkpoint& checkpoint) {
    return std::tie(run.settings, run.schedule, run.frame_count, run.frame_time, run.sample_time,
                    checkpoint.release, checkpoint.numbers, checkpoint.planes);
  };
  if (processes.size() == 1) return saved;
  Checkpoint checkpoint = saved ? saved->checkpoint.value_or(Checkpoint{}) : Checkpoint{};
  std::vector<std::uint8_t> bytes;
  if (saved) bytes = json::to_msgpack(members(*saved, checkpoint));
  bytes = processes.joined<std::uint8_t>(bytes);
  if (bytes.empty()) return std::nullopt;

  const json list = json::from_msgpack(bytes);
  auto item = list.begin();
  std::apply([&](auto&... member) { (item++->get_to(member), ...); }, members(saved.emplace(), checkpoint));
  if (!checkpoint.planes.empty()) saved->checkpoint = checkpoint;
  return saved;
}

}  // namespace

SharedRunFile::SharedRunFile(Communicator& processes, const std::filesystem::path& path, bool overwrite,
                             bool resume, const std::vector<std::filesystem::path>& inputs)
    : processes_(processes), path_(path) {
  if (processes.leads()) {
    saved_ = file_.emplace(path, overwrite, resume, inputs).saved();
    path_ = file_->path();
  }
  saved_ = shared(processes, std::move(saved_));
}

void SharedRunFile::require_space(std::size_t frames, double bytes_per_frame) const {
  if (file_) file_->require_space(frames, bytes_per_frame);
}

void SharedRunFile::start(const RunHeader& header) {
  if (file_) file_->start(header);
}

void SharedRunFile::append_sample(double time, std::span<const double> values) {
  if (file_) file_->append_sample(time, values);
}

void SharedRunFile::append_frame(double time, const RowSource& rows) {
  with_rows(rows, [&](const RowSource& gathered) { file_->append_frame(time, gathered); });
}

void SharedRunFile::keep_up() {
  if (file_) file_->keep_up();
}

void SharedRunFile::save_checkpoint(const Checkpoint& checkpoint) {
  with_rows(checkpoint.rows, [&](const RowSource& gathered) {
    file_->save_checkpoint({checkpoint.release, checkpoint.numbers, checkpoint.planes, gathered});
  });
}

void SharedRunFile::set_status(RunStatus status) {
  if (file_) file_->set_status(status);
}

void SharedRunFile::with_rows(const RowSource& rows, const std::function<void(const RowSource&)>& write) {
  const auto announce = [&](std::span<const RowRequest> request) { return processes_.joined(request); };
  if (file_) {
    write([&](int plane, int first_row, std::span<double> values) {
      announce(std::array{RowRequest{plane, first_row, values.size()}});
      rows(plane, first_row, values);
    });
  }
  std::vector<double> band;
  for (auto request = announce({}); !request.empty(); request = announce({})) {
    band.resize(request[0].cells);
    rows(request[0].plane, request[0].first_row, band);
  }
}

}  // namespace equipde
