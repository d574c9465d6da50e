// The page that `--out` saves as report.html, for each kind of result.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "manychain/batch.hpp"
#include "manychain/bench.hpp"
#include "manychain/calibrate.hpp"
#include "manychain/landscape.hpp"
#include "manychain/predict.hpp"
#include "manychain/run.hpp"
#include "manychain/sensitivity.hpp"

namespace manychain {

// Each returns a whole HTML document of under 3 MB that needs no network. In a notebook it belongs in an iframe. The
// command line is shown if it is not empty.

/// `fit` came from `options` and `data`.
std::string report_html(const Fit& fit, const Options& options, const Data& data, std::string_view command_line = {});

/// `diagnosis` came from `draws`.
std::string report_html(const Diagnosis& diagnosis, const Draws& draws, std::string_view command_line = {});

/// `prediction` came from `run`.
std::string report_html(const Prediction& prediction, const Run& run, std::string_view command_line = {});

std::string report_html(const Sensitivity& study, std::string_view command_line = {});
std::string report_html(const Landscape& landscape, std::string_view command_line = {});
std::string report_html(const BatchSummary& summary, std::string_view command_line = {});
std::string report_html(const std::vector<Calibration>& designs, std::string_view command_line = {});
std::string report_html(const Bench& bench, std::string_view command_line = {});

}  // namespace manychain
