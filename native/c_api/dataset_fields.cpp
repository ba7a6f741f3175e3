// Wraps the C API functions that set a field of a Dataset, so that the field's copies on the device
// are marked as out of date. The build renames LightGBM's own functions with the prefix Host.
#include <LightGBM/c_api.h>

#include <cstring>

#include "boosting/labels.h"

extern "C" {
int HostDatasetSetField(DatasetHandle, const char*, const void*, int, int);
int HostDatasetSetFieldFromArrow(DatasetHandle, const char*, int64_t, ArrowArray*, ArrowSchema*);
int HostDatasetSetFieldFromArrowStream(DatasetHandle, const char*, ArrowArrayStream*);
}

namespace {

int AfterSetting(DatasetHandle dataset, const char* field, int status) {
  // A booster reads the initial scores only when it is given the Dataset, on any device.
  if (status == 0 && std::strcmp(field, "init_score") != 0)
    lightgbm_spark::DeviceLabels::MarkChanged(static_cast<const LightGBM::Dataset*>(dataset));
  return status;
}

}  // namespace

int LGBM_DatasetSetField(DatasetHandle dataset, const char* field, const void* values, int count,
                         int type) {
  return AfterSetting(dataset, field, HostDatasetSetField(dataset, field, values, count, type));
}

int LGBM_DatasetSetFieldFromArrow(DatasetHandle dataset, const char* field, int64_t count,
                                  ArrowArray* chunks, ArrowSchema* schema) {
  return AfterSetting(dataset, field,
                      HostDatasetSetFieldFromArrow(dataset, field, count, chunks, schema));
}

int LGBM_DatasetSetFieldFromArrowStream(DatasetHandle dataset, const char* field,
                                        ArrowArrayStream* stream) {
  return AfterSetting(dataset, field, HostDatasetSetFieldFromArrowStream(dataset, field, stream));
}
