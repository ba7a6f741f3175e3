package lightgbm_spark.persistence

import scala.collection.immutable.ListMap

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.{MetricHistory, TrainingReport, WorkerReport}

/** The report as it is saved, and as Python receives it. A NaN or an infinity is a string. */
private[lightgbm_spark] object ReportJson {
  def write(report: TrainingReport): JsonNode = Json.obj(
    "device" -> report.device,
    "parallelism" -> report.parallelism,
    "workers" -> report.workers.map { worker =>
      Json.obj(
        "host" -> worker.host,
        "deviceName" -> worker.deviceName,
        "learner" -> worker.learner,
        "library" -> worker.library,
        "libraryHash" -> worker.libraryHash,
        "rows" -> worker.rows
      )
    },
    "autoReason" -> report.autoReason,
    "seconds" -> Json.obj(report.seconds.toList: _*),
    "history" -> report.history.map { series =>
      Json.obj("dataSet" -> series.dataSet, "metric" -> series.metric, "values" -> series.values)
    },
    "bestIteration" -> report.bestIteration
  )

  def read(node: JsonNode): TrainingReport = {
    def text(of: JsonNode, name: String) = of.required(name).asText
    new TrainingReport(
      text(node, "device"),
      text(node, "parallelism"),
      Json.elements(node.required("workers")).map { worker =>
        new WorkerReport(
          text(worker, "host"),
          text(worker, "deviceName"),
          text(worker, "learner"),
          text(worker, "library"),
          text(worker, "libraryHash"),
          worker.required("rows").asLong
        )
      },
      Json.optional(node.get("autoReason")).map(_.asText),
      ListMap(Json.fields(node.required("seconds")).map { case (phase, seconds) =>
        phase -> seconds.asDouble
      }: _*),
      Json.elements(node.required("history")).map { series =>
        new MetricHistory(
          text(series, "dataSet"),
          text(series, "metric"),
          Json.elements(series.required("values")).map(_.asDouble))
      },
      Json.optional(node.get("bestIteration")).map(_.asInt)
    )
  }
}
