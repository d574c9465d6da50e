// The whole public interface of manychain.
#pragma once

#include "manychain/batch.hpp"
#include "manychain/bench.hpp"
#include "manychain/calibrate.hpp"
#include "manychain/data.hpp"
#include "manychain/diagnose.hpp"
#include "manychain/draws.hpp"
#include "manychain/error.hpp"
#include "manychain/fit.hpp"
#include "manychain/landscape.hpp"
#include "manychain/options.hpp"
#include "manychain/predict.hpp"
#include "manychain/report.hpp"
#include "manychain/run.hpp"
#include "manychain/sensitivity.hpp"
#include "manychain/simulate.hpp"
