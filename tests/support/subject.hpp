// A model on some data, with the reference's view of its states.
#pragma once

#include <string>
#include <vector>

#include "host/model/state.hpp"
#include "tests/support/reference.hpp"

namespace manychain {

struct Subject {
  Data data;
  Observations observations;
  Model model;

  Subject(Data given, const Options& options)
      : data(std::move(given)),
        observations(observe(data, options)),
        model(make_model(*observations.family, observations.columns, options, options.k)) {}

  [[nodiscard]] double reference_log_likelihood(const State& state) const {
    const Parts parts = parts_of(model, state);
    std::vector<reference::Component> components(model.components);
    auto part = parts.begin();
    for (reference::Component& component : components) {
      component.log_weight = *part++;
      for (int slot = 0; slot < model.slots; ++slot) component.parameters.push_back(model.units(slot).value(*part++));
    }
    return reference::log_likelihood(data, components);
  }
};

}  // namespace manychain
