#include "olp_process.hpp"

#include <array>
#include <cmath>
#include <map>

#include "MODEL/Main/Model_Base.H"
#include "ampnn/olp.h"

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

// With Sherpa's masses and widths. Unless NN_TOP_LOOP is set, the model decides whether a process
// with no massive legs has a top loop.
std::string with_constants(const std::string& legs, const Settings& settings) {
  const Process process(legs + (settings.top_loop == true ? " [top]" : ""));
  if (settings.top_loop == false) {
    if (process.top_mass() > 0) stop("NN_TOP_LOOP is 0, but " + legs + " always has a top loop");
    return legs + " []";
  }
  const std::map<char, long> codes = {{'t', kf_t}, {'z', kf_Z}, {'w', kf_Wplus}, {'h', kf_h0}};
  Process::Constants constants = process.constants();
  for (auto& [name, value] : constants) {
    const ATOOLS::Flavour flavour(codes.at(name[1]));
    value = name[0] == 'm' ? flavour.Mass() : flavour.Width();
  }
  return process.with_constants(constants).str();
}

}  // namespace

OlpProcess::OlpProcess(const ATOOLS::Flavour_Vector& flavours, const Settings& settings)
    : buffer_(5 * flavours.size()) {
  for (std::size_t leg = 0; leg < flavours.size(); ++leg) {
    if (leg > 0) name_ += leg == 2 ? " -> " : " ";
    name_ += std::to_string(static_cast<long>(flavours[leg]));
    buffer_[5 * leg + 4] = flavours[leg].Mass();
  }
  ampnn_silence_errors();
  for (long quark = kf_d; quark <= kf_t; ++quark) {
    set_parameter(("mass(" + std::to_string(quark) + ")").c_str(), ATOOLS::Flavour(quark).Mass());
  }
  set_parameter("yuk(6)", ATOOLS::Flavour(kf_t).Yuk());
  set_parameter("sw2", MODEL::s_model->ComplexConstant("csin2_thetaW").real());
  std::string order = "AmplitudeType LoopInduced\n";
  if (!settings.models.empty()) {
    order += "Extra AmpnnModel " + choose_model(settings.models, name_) + "\n";
  }
  if (!settings.exact.empty()) order += "Extra AmpnnExact " + settings.exact + "\n";
  label_ = checked(ampnn_add_process((order + with_constants(name_, settings)).c_str()));
  subprocess_ = &blha::find(label_);
}

OlpProcess::Value OlpProcess::evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu,
                                       double alpha_s, double alpha) {
  set_parameter("alpha", alpha);
  set_parameter("alphas", alpha_s);
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    for (int index = 0; index < 4; ++index) buffer_[5 * leg + index] = momenta[leg][index];
  }
  std::array<double, 4> result{};
  double accuracy = 1;
  OLP_EvalSubProcess2(&label_, buffer_.data(), &mu, result.data(), &accuracy);
  if (std::isnan(result[0])) stop(ampnn_last_error());
  return {result[0], accuracy};
}

std::vector<Momentum> to_momenta(const ATOOLS::Vec4D_Vector& momenta) {
  std::vector<Momentum> result;
  for (const ATOOLS::Vec4D& p : momenta) result.push_back({p[0], p[1], p[2], p[3]});
  return result;
}

}  // namespace ampnn::sherpa
