#include "olp_process.hpp"

#include <array>
#include <cmath>

#include "ATOOLS/Org/Exception.H"

namespace ampnn::sherpa {
namespace {

int checked(int status) {
  if (status == 0) stop(ampnn_last_error());
  return status;
}

void set_parameter(const char* key, double value) {
  int status = 0;
  OLP_SetParameter(key, &value, nullptr, &status);
  checked(status);
}

std::string choose_model(const std::vector<std::string>& models, const std::string& process) {
  if (models.size() == 1) return models[0];
  std::vector<std::string> matches;
  for (const std::string& model : models) {
    if (checked(ampnn_model_serves(model.c_str(), process.c_str())) > 0) matches.push_back(model);
  }
  if (matches.size() != 1) {
    stop(std::to_string(matches.size()) + " of the models in NN_MODEL were trained for " + process +
         ", and exactly one must be");
  }
  return matches[0];
}

}  // namespace

void stop(const std::string& cause) {
  throw ATOOLS::Exception(ATOOLS::ex::missing_input, cause, "ampnn", "NNProvider");
}

OlpProcess::OlpProcess(const ATOOLS::Flavour_Vector& flavours,
                       const std::vector<std::string>& models)
    : buffer_(5 * flavours.size()) {
  for (std::size_t leg = 0; leg < flavours.size(); ++leg) {
    if (leg > 0) name_ += leg == 2 ? " -> " : " ";
    name_ += std::to_string(static_cast<long>(flavours[leg]));
  }
  ampnn_silence_errors();
  for (long quark = kf_d; quark <= kf_t; ++quark) {
    set_parameter(("mass(" + std::to_string(quark) + ")").c_str(), ATOOLS::Flavour(quark).Mass());
  }
  std::string order = "AmplitudeType LoopInduced\n";
  if (!models.empty()) order += "Extra AmpnnModel " + choose_model(models, name_) + "\n";
  label_ = checked(ampnn_add_process((order + name_).c_str()));
}

ampnn_process_info OlpProcess::info() const {
  ampnn_process_info result{};
  checked(ampnn_describe(label_, &result));
  return result;
}

const double* OlpProcess::to_blha(const ATOOLS::Vec4D_Vector& momenta) {
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    for (int mu = 0; mu < 4; ++mu) buffer_[5 * leg + mu] = momenta[leg][mu];
  }
  return buffer_.data();
}

double OlpProcess::evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu, double alpha_s,
                            double alpha) {
  set_parameter("alpha", alpha);
  std::array<double, 4> result{};
  OLP_EvalSubProcess(label_, to_blha(momenta), mu, &alpha_s, result.data());
  if (std::isnan(result[0])) stop(ampnn_last_error());
  return result[0];
}

double OlpProcess::exact_ratio(const ATOOLS::Vec4D_Vector& momenta) {
  double ratio = 0;
  checked(ampnn_exact_ratio(label_, to_blha(momenta), &ratio));
  return ratio;
}

std::size_t OlpProcess::replicas() const {
  return checked(ampnn_replica_ratios(label_, nullptr, nullptr));
}

std::vector<double> OlpProcess::replica_ratios(const ATOOLS::Vec4D_Vector& momenta) {
  std::vector<double> ratios(replicas());
  checked(ampnn_replica_ratios(label_, to_blha(momenta), ratios.data()));
  return ratios;
}

std::vector<int> OlpProcess::colour_order(const ATOOLS::Vec4D_Vector& momenta, double random) {
  std::vector<int> legs(momenta.size());
  legs.resize(checked(ampnn_colour_order(label_, to_blha(momenta), random, legs.data())));
  return legs;
}

}  // namespace ampnn::sherpa
