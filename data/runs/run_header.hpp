// What a run file says of its run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/hdf5/checked_text.hpp"
#include "data/hdf5/hdf5.hpp"
#include "data/runs/run_notes.hpp"

namespace equipde {

struct RunHeader {
  std::vector<double> x;  ///< Cell centres.
  std::vector<double> y;
  double spacing = 1;
  std::vector<std::string> fields;
  std::vector<std::string> series;
  hdf5::Storage storage = hdf5::Storage::f64;
  std::string case_text;
  std::string operator_identity;
  std::int64_t seed = 0;
  std::vector<double> schedule;  ///< The times of the frames to come, without the initial one.
  NamedLines settings;           ///< All else that the results depend on.
  RunNotes notes;
};

}  // namespace equipde
