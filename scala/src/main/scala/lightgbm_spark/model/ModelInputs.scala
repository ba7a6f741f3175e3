package lightgbm_spark.model

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.model.Section.{demand, fail}
import lightgbm_spark.util.Json

/**
 * Records the inputs that a model was trained on. The record is a line of the model's text, so it
 * also travels through `modelString` and native files. docs/saved-format.md describes it.
 *
 * @param names the names of the columns or of the vector's slots, or empty
 * @param kinds the kinds of the features that are not plain numbers
 * @param classes the labels if those were strings; else the names in their metadata, or empty
 * @param columns the estimator's `featuresCols` without the `*`, each with its type
 * @param slotNames what the metadata called the features that are elements of vectors among those
 */
private[lightgbm_spark] final case class ModelInputs(
    names: Vector[Option[String]],
    kinds: Map[Int, FeatureKind],
    classes: Vector[String],
    hasStringLabels: Boolean = false,
    columns: Vector[(String, String)] = Vector.empty,
    slotNames: Map[Int, String] = Map.empty) {
  import FeatureKind._

  def labels: Vector[String] = if (hasStringLabels) classes else Vector.empty

  private def inOrder = kinds.toVector.sortBy(_._1)

  lazy val ids: Vector[(Int, CategoryList)] = inOrder.collect { case (at, Ids(list)) => at -> list }

  /** The first feature whose ids a double cannot tell apart. */
  lazy val inexactIds: Option[Int] =
    inOrder.collectFirst { case (at, Strings(list)) if !list.values.forall(_.isTextual) => at }

  /** Returns the last two lines of the model's text: this record, and pandas' categories. */
  def lines: String = {
    val described = inOrder.map { case (feature, kind) =>
      val details = kind match {
        case Nominal(codes) => Seq("codes" -> Json.obj(codes.toSeq.sortBy(_._2): _*))
        case Strings(list) => Seq("collation" -> list.collation.name)
        case Timestamp(zone) => Seq("zone" -> zone)
        case _ => Nil
      }
      feature.toString -> Json.obj(("kind" -> kind.name) +: details: _*)
    }
    val record =
      Json.obj(
        "names" -> names,
        "kinds" -> Json.obj(described: _*),
        "classes" -> classes,
        "hasStringLabels" -> hasStringLabels,
        "columns" -> columns,
        "slotNames" -> Json.obj(slotNames.toSeq.sorted.map(own => own._1.toString -> own._2): _*)
      )
    val lists = inOrder.collect { case (_, coded: Coded) => coded.list }
    s"${ModelInputs.RecordKey}${Json.ascii(record)}\n${ModelInputs.pandasLine(lists)}"
  }
}

private[lightgbm_spark] object ModelInputs {
  import FeatureKind._

  private val RecordKey = "\nlightgbm_spark_inputs:"

  /** Python's `lightgbm` reads categories from this line, and so gives values our codes. */
  private val PandasKey = "\npandas_categorical:"

  /** A header line that marks coded ids, so that a text without its last lines is refused. */
  val IdsMarker = "has_coded_ids"

  /** Writes the line even with no list, so that Python's `lightgbm` refuses category columns. */
  def pandasLine(lists: Seq[CategoryList]): String =
    s"$PandasKey${Json.ascii(lists.map(_.values))}\n"

  def listsIn(text: String): Vector[CategoryList] =
    jsonAfter(PandasKey, text).toVector
      .flatMap(Json.elements)
      .map(list => CategoryList(Json.elements(list)))

  /** Reads the record. Returns None for a text that another program, or version 0.5.1, wrote. */
  def recordedIn(text: String, lists: Vector[CategoryList], width: Int): Option[ModelInputs] =
    jsonAfter(RecordKey, text).map { record =>
      val unused = lists.iterator
      def nextList() = if (unused.hasNext) unused.next() else fail("its categories are cut off")
      def byFeature(field: String) = Json.fields(record.path(field)).map { case (key, described) =>
        demand(key.matches("[0-9]{1,9}") && key.toInt < width, s"it has no feature ${key.take(20)}")
        key.toInt -> described
      }
      val kinds = byFeature("kinds").sortBy(_._1).map { case (feature, described) =>
        feature -> (described.path("kind").asText match {
          case "string" =>
            Strings(nextList().copy(collation = Collation(described.path("collation").asText)))
          case "timestamp" => Timestamp(described.path("zone").asText)
          case "id" => Ids(nextList())
          case "nominal" =>
            Nominal(Json.fields(described.path("codes")).map(own => own._1 -> own._2.asInt).toMap)
          case name =>
            FeatureKind.withoutValues
              .find(_.name == name)
              .getOrElse(fail(s"a feature is of the kind ${name.take(20)}. Upgrade lightgbm-spark"))
        })
      }
      val names = Json.elements(record.path("names")).map(Json.optional(_).map(_.asText))
      demand(names.isEmpty || names.size == width, s"it records ${names.size} of $width features")
      ModelInputs(
        names,
        kinds.toMap,
        Json.elements(record.path("classes")).map(_.asText),
        record.path("hasStringLabels").asBoolean,
        Json.elements(record.path("columns")).map(own => own.path(0).asText -> own.path(1).asText),
        byFeature("slotNames").map { case (feature, name) => feature -> name.asText }.toMap
      )
    }

  private def jsonAfter(key: String, text: String): Option[JsonNode] = {
    // Only the search from the start is fast, and most texts lack the key.
    if (!text.contains(key)) None
    else {
      val at = text.lastIndexOf(key)
      val json = text.substring(at + key.length).takeWhile(_ != '\n')
      Some(Json.parse(json, s"The model's ${key.trim.init}"))
    }
  }
}
