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
        "rows" -> worker.rows,
        "executor" -> worker.executor,
        "threads" -> worker.threads,
        "deviceId" -> worker.deviceId,
        "binBytes" -> worker.binBytes,
        "bytesSent" -> worker.bytesSent,
        "exchanges" -> worker.exchanges
      )
    },
    "autoReason" -> report.autoReason,
    "seconds" -> Json.obj(report.seconds.toList: _*),
    "history" -> report.history.map { series =>
      Json.obj("dataSet" -> series.dataSet, "metric" -> series.metric, "values" -> series.values)
    },
    "bestIteration" -> report.bestIteration,
    "recoveries" -> report.recoveries,
    "resumedRounds" -> report.resumedRounds,
    "inactiveSettings" -> Json.obj(report.inactiveSettings.toList: _*)
  )

  /** A field that came after the first release may be absent. */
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
          worker.required("rows").asLong,
          Json.optional(worker.get("executor")).map(_.asText),
          Json.optional(worker.get("threads")).map(_.asInt),
          Json.optional(worker.get("deviceId")).map(_.asInt),
          Json.optional(worker.get("binBytes")).map(_.asLong),
          worker.path("bytesSent").asLong,
          worker.path("exchanges").asLong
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
      Json.optional(node.get("bestIteration")).map(_.asInt),
      Json.elements(node.path("recoveries")).map(_.asText),
      node.path("resumedRounds").asInt,
      ListMap(Json.fields(node.path("inactiveSettings")).map { case (name, reason) =>
        name -> reason.asText
      }: _*)
    )
  }
}
