// The calls of the C API that set a field of a Dataset. The build renames LightGBM's own with the
// prefix Host, so that these can also tell the device's copies of the change.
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
