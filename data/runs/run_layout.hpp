// The datasets and attributes that a new run file starts with.
#pragma once

#include <span>

#include "data/hdf5/hdf5.hpp"
#include "data/runs/run_header.hpp"

namespace equipde {

void lay_out_run(hdf5::File& file, const RunHeader& header);

/// Into a list that grows as far as it must.
void write_from(std::size_t start, hdf5::Dataset& list, std::span<const double> values);

}  // namespace equipde
