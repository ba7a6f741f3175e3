package lightgbm_spark.persistence

import scala.collection.immutable.ListMap

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.{MetricHistory, TrainingReport, WorkerReport}
import lightgbm_spark.util.Json

/** Reads a report that was saved as `Json.of(report)`, where NaN and infinity are strings. */
private[persistence] object ReportJson {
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
          worker.required("bytesSent").asLong,
          worker.required("exchanges").asLong
        )
      },
      Json.optional(node.get("autoReason")).map(_.asText),
      Json.optional(node.get("transport")).map(_.asText),
      Json.optional(node.get("transportReason")).map(_.asText),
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
