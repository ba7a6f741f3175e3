package lightgbm_spark.util

import com.fasterxml.jackson.core.{JsonProcessingException, StreamReadConstraints}
import com.fasterxml.jackson.core.json.{JsonReadFeature, JsonWriteFeature}
import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import com.fasterxml.jackson.module.scala.DefaultScalaModule

/** Reads and writes JSON with Jackson, which unlike json4s is the same in every Spark. */
private[lightgbm_spark] object Json {
  // Python writes NaN and Infinity without quotes.
  private val mapper =
    new ObjectMapper()
      .registerModule(DefaultScalaModule)
      .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS.mappedFeature)
  // modelString may be longer than the 20 million characters that Jackson allows by default.
  mapper.getFactory.setStreamReadConstraints(
    StreamReadConstraints.builder().maxStringLength(Int.MaxValue).build())

  def parse(text: String, what: String): JsonNode =
    try mapper.readTree(text)
    catch {
      case error: JsonProcessingException =>
        refuse(s"$what is not JSON: ${error.getOriginalMessage}")
    }

  /** Writes JSON in ASCII, so that no reader takes a Unicode character for the end of a line. */
  def ascii(value: Any): String =
    mapper.writer().`with`(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(value)

  def obj(fields: (String, Any)*): JsonNode = {
    val node = mapper.createObjectNode()
    fields.foreach { case (name, value) => node.replace(name, of(value)) }
    node
  }

  def elements(node: JsonNode): Vector[JsonNode] = Vector.tabulate(node.size)(node.path(_))

  def fields(node: JsonNode): Vector[(String, JsonNode)] = {
    val names = Vector.newBuilder[String]
    node.fieldNames().forEachRemaining(names += _)
    names.result().map(name => name -> node.get(name))
  }

  def optional(node: JsonNode): Option[JsonNode] = Option(node).filterNot(_.isNull)

  /** Converts scalars, options, collections and the fields of Scala classes. */
  def of(value: Any): JsonNode = mapper.valueToTree[JsonNode](value)
}
