#include "data/files/memory_limit.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>

#include "data/error.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

/// Of /proc/self/statm.
enum Column : std::uint8_t { mapped = 0, writable = 5 };

double page_bytes() { return static_cast<double>(sysconf(_SC_PAGESIZE)); }

double left_by(decltype(RLIMIT_AS) resource, Column used) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  std::array<double, writable + 1> pages{};
  std::ifstream usage("/proc/self/statm");
  for (double& count : pages) usage >> count;
  return std::max(static_cast<double>(limit.rlim_cur) - pages[used] * page_bytes(), 0.0);
}

std::string gigabytes(double bytes) { return fmt::format("{:.{}f} GB", 1e-9 * bytes, bytes < 1e9 ? 2 : 1); }

}  // namespace

std::optional<double> control_group_limit(const fs::path& root) {
  std::optional<double> lowest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    for (fs::path level = fs::path(group).relative_path();; level = level.parent_path()) {
      double bytes = 0;  // A group without a limit has the word "max", or a huge number.
      if (std::ifstream(root / "sys/fs/cgroup" / controllers / level / name) >> bytes)
        lowest = std::min(lowest.value_or(bytes), bytes);
      if (level.empty()) break;
    }
  }
  return lowest;
}

void require_memory(double bytes, int processes, std::string_view what, std::string_view advice) {
  struct Limit {
    double needed;
    double bytes;
    std::string_view source;
  };
  const std::array<Limit, 4> limits{{
      {bytes * processes, static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page_bytes(), "this machine has"},
      {bytes * processes, control_group_limit().value_or(INFINITY), "this job's control group allows"},
      {bytes, left_by(RLIMIT_AS, mapped), "`ulimit -v` leaves"},
      {bytes, left_by(RLIMIT_DATA, writable), "`ulimit -d` leaves"},
  }};
  const Limit& tightest =
      *std::ranges::min_element(limits, {}, [](const Limit& limit) { return limit.bytes / limit.needed; });
  if (tightest.needed <= tightest.bytes) return;
  throw InputError(fmt::format("{} need {}, and {} {}; {}", what, gigabytes(tightest.needed), tightest.source,
                               gigabytes(tightest.bytes), advice));
}

}  // namespace equipde
