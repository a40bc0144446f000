#include "surrogate/surrogate.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "core/modules.hpp"
#include "core/text.hpp"
#include "surrogate/onnx.hpp"

namespace ampnn {
namespace {

std::map<std::string, std::filesystem::path> shipped_files() {
  std::map<std::string, std::filesystem::path> models;
  std::error_code no_folder;
  const auto folder = library_folder().parent_path() / "models";
  for (const auto& file : std::filesystem::directory_iterator(folder, no_folder)) {
    models[file.path().stem()] = file;
  }
  return models;
}

// A shipped name means the shipped model, whatever the working directory holds.
std::filesystem::path locate(const std::string& name_or_path) {
  const auto shipped = shipped_files();
  if (shipped.contains(name_or_path)) return shipped.at(name_or_path);
  std::error_code unreadable;
  if (name_or_path.find_first_of("/.") != std::string::npos ||
      std::filesystem::exists(name_or_path, unreadable)) {
    return name_or_path;
  }
  throw Error(std::format("there is no model '{}'; the shipped models are {}", name_or_path,
                          join(shipped | std::views::keys)));
}

std::unique_ptr<Method> method_of(const ModelFile& file, const Process& served, EngineKind engine) {
  const std::string& name = file.header().method;
  const bool is_loop_induced = served.is_loop_induced();
  if (name != "precise" && name != "naive" && name != (is_loop_induced ? "fks" : "antenna")) {
    file.fail(std::format("its method \"{}\" is unknown", name));
  }
  const auto in_kernel = [](const char* symbol) {
    return reinterpret_cast<MakeMethod*>(kernel_symbol(symbol));
  };
  MakeMethod* make = is_loop_induced ? in_kernel("ampnn_fks") : antenna_method;
  if (name == "precise")
    make = in_kernel(is_loop_induced ? "ampnn_precise" : "ampnn_precise_virtual");
  return std::unique_ptr<Method>(make(file, served, engine));
}

}  // namespace

bool serves_legs(const Process& trained, const Process& wanted) {
  return trained.with_lightest_flavours().is_equivalent(wanted.with_lightest_flavours());
}

std::shared_ptr<Surrogate> Surrogate::load(const std::string& name_or_path,
                                           const std::optional<Process>& process,
                                           EngineKind engine) {
  const ModelFile file(locate(name_or_path));
  const Process& trained = file.header().process;
  const Process wanted = process.value_or(trained);
  if (!serves_legs(trained, wanted) ||
      (wanted.states_constants() && wanted.constants() != trained.constants())) {
    throw Error(std::format("the model '{}' was trained for {}, not for {}", name_or_path,
                            trained.str(), wanted.str()));
  }
  const Process served = wanted.with_constants(trained.constants());
  return std::make_shared<Surrogate>(name_or_path, served, file, method_of(file, served, engine));
}

Surrogate::Surrogate(const std::string& name, const Process& process, const ModelFile& file,
                     std::unique_ptr<Method> method)
    : Provider(process, {.name = name,
                         .identity = file.header().checksum,
                         .light_flavours = file.header().light_flavours,
                         .engine = method->engine().name(),
                         .replicas = method->engine().replicas(),
                         .is_calibrated = file.header().method == "precise",
                         .batch = method->engine().batch(),
                         .energies = method->energies()}),
      metadata_(file.metadata()),
      method_(std::move(method)) {}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cuts, leading_photon_pt, photon_pt, photon_eta, diphoton_mass,
                                   isolation_radius, isolation_epsilon, jet_pt, jet_eta, jet_radius,
                                   separation)

std::optional<Cuts> Surrogate::training_cuts() const try {
  const auto metadata = nlohmann::json::parse(metadata_);
  for (const auto& place :
       {"/provenance/dataset/origin/cuts"_json_pointer, "/provenance/domain/cuts"_json_pointer}) {
    if (metadata.contains(place)) return metadata[place].get<Cuts>();
  }
  return std::nullopt;
} catch (const nlohmann::json::exception&) {
  throw Error(std::format("the model '{}' has incomplete cuts in its header", description().name));
}

void Surrogate::compute(std::span<const Point> points, std::span<Result> results) const {
  const std::size_t batch = description().batch;
  const Buffer<double> deviations(std::min(batch, points.size()) * description().replicas);
  for (std::size_t first = 0; first < points.size(); first += batch) {
    const std::size_t count = std::min(batch, points.size() - first);
    method_->compute(points.subspan(first, count), results.subspan(first, count),
                     deviations.data());
  }
}

void Surrogate::compute_replicas(const Point& point, std::span<double> ratios) const {
  Result result;
  method_->compute({&point, 1}, {&result, 1}, ratios.data());
  for (double& ratio : ratios) ratio += 1;
}

std::shared_ptr<Provider> load_surrogate(const std::string& name_or_path,
                                         const std::optional<Process>& process, EngineKind engine) {
  return Surrogate::load(name_or_path, process, engine);
}

std::string export_onnx(const std::string& name_or_path) {
  load_surrogate(name_or_path);  // refuses a file whose tensors do not fit together
  return onnx_model(ModelFile(locate(name_or_path)));
}

std::vector<std::string> shipped_models() {
  std::vector<std::string> names;
  std::ranges::copy(shipped_files() | std::views::keys, std::back_inserter(names));
  return names;
}

std::string shipped_model(const Process& process) {
  std::vector<std::string> others;
  for (const auto& [name, path] : shipped_files()) {
    const Process trained = ModelFile(path).header().process;
    if (!serves_legs(trained, process)) continue;
    if (trained.constants() == process.constants()) return name;
    others.push_back(std::format("{} is for {}", name, trained.str()));
  }
  throw Error(std::format("ampnn ships no model for {}{}", process.str(),
                          others.empty() ? "" : "; " + join(others)));
}

}  // namespace ampnn
