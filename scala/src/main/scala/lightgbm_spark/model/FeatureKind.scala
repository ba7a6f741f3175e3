package lightgbm_spark.model

/** How the trees read a feature. */
private[lightgbm_spark] sealed abstract class FeatureKind(val name: String)

private[lightgbm_spark] object FeatureKind {
  case object Number extends FeatureKind("number")

  /** A number too, but one that pandas holds as an object. */
  case object Decimal extends FeatureKind("decimal")

  /** The column had no type and only nulls, so no tree reads it. */
  case object Void extends FeatureKind("void")

  /** Booleans or small whole numbers, which are their own codes. */
  case object Category extends FeatureKind("category")

  /** The codes of an indexer such as StringIndexer, by the values that they stand for. */
  final case class Nominal(codes: Map[String, Int]) extends FeatureKind("nominal") {

    /** For each of its values that an input with these values has: the code that it has there. */
    def codesAmong(values: Vector[String]): Map[String, Int] = {
      def number(value: String) = value.replaceFirst("^(-?[0-9]+)\\.0+$", "$1")
      val exact = values.zipWithIndex.toMap
      lazy val asNumbers = (exact -- codes.keys).map { case (value, code) => number(value) -> code }
      codes.keys.flatMap {
        case value @ Nominal.Unlisted(after) => Some(value -> (values.size + after.toInt))
        case value => exact.get(value).orElse(asNumbers.get(number(value))).map(value -> _)
      }.toMap
    }
  }

  object Nominal {
    private val Unlisted = "\\(unlisted ([0-9]{1,9})\\)".r

    /** The value of a code that comes after those of the metadata, as a Bucketizer's for NaN does. */
    def unlisted(after: Int): String = s"(unlisted $after)"
  }

  sealed abstract class Coded(name: String) extends FeatureKind(name) { def list: CategoryList }

  /** Strings, or whole numbers that are read as strings because a double cannot hold them. */
  final case class Strings(list: CategoryList) extends Coded("string")

  /** Whole numbers that are too large to be their own codes. */
  final case class Ids(list: CategoryList) extends Coded("id")
}
