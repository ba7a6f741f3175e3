package lightgbm_spark.plan

import java.util.Locale

import lightgbm_spark.model.{FeatureKind, Header}
import lightgbm_spark.util.{listed, refuse}
import org.apache.spark.sql.types.DoubleType

/** Finds each of a model's features among the columns or slots of an input. */
private[lightgbm_spark] object FeatureMatch {

  /** The ways in which two names may be the same, from the strictest on. */
  private val Spellings = Seq[String => String](
    identity,
    lowerCase,
    name => lowerCase(Slots.forModelText(name)),
    lastParts(_, 3),
    lastParts(_, 2),
    lastParts(_, 1))

  /**
   * For each feature of the model, the position of its input. A name that the model knows goes to
   * that feature, and any other stays at its position.
   *
   * @param slotNames the names that a fit was given, where they may differ from those of the text
   * @param allowsAnyWidth whether a feature may have no input
   */
  def positions(
      model: Header,
      slotNames: Seq[String],
      inputs: Vector[InputFeature],
      allowsAnyWidth: Boolean): Vector[Option[Int]] = {
    val input = inputs.map(_.name)
    val (names, found) = named(model, slotNames, input)
    def shown(all: Vector[Option[String]], at: Int) = all.lift(at).flatten.getOrElse(s"feature $at")
    def mismatch(finding: String) = refuse(
      s"$finding The model was trained on ${model.width} features " +
        s"(${listed((0 until model.width).view.map(shown(names, _)))}), and the input has ${input.size} " +
        s"(${listed(input.indices.view.map(shown(input, _)))}).")

    val known = found.values.toSet
    val unknown = input.indices.filterNot(known)
    val lacking = (0 until model.width).filterNot(found.contains)
    if (lacking.nonEmpty && input.size != model.width && !allowsAnyWidth)
      mismatch(
        if (found.isEmpty) "The features are of another number."
        else s"The input lacks ${listed(lacking.view.map(shown(names, _)))}.")
    for (at <- unknown.find(found.contains) if lacking.nonEmpty)
      mismatch(
        s""""${shown(input, at)}" is not a feature of the model, and cannot be taken by its """ +
          s"""position, which is that of "${shown(names, at)}".""")
    // An encoder that was fitted again keeps its column's name, and may have other values after it.
    def column(all: Vector[Option[String]], at: Int) =
      all.lift(at).flatten.map(name => name.take(name.indexOf('_') + 1))
    for (at <- unknown if inputs(at).isOneHot && lacking.contains(at))
      if (column(input, at) == column(names, at) && (found.nonEmpty || column(input, at).exists(
          _.nonEmpty)))
        mismatch(
          s"""The one-hot slot "${shown(input, at)}" is in the place of "${shown(names, at)}".""")
    Vector.tabulate(model.width) { feature =>
      found.get(feature).orElse(Some(feature).filter(at => at < input.size && !known(at)))
    }
  }

  /** A slot that has the name of a string feature holds that column's values, and not our codes. */
  def asMeant(model: Header, feature: Int, input: InputFeature): InputFeature = {
    val name = model.inputs.flatMap(_.names.lift(feature)).flatten
    val isOfColumn = input.isSlot && model.kindOf(feature).isInstanceOf[FeatureKind.Strings] &&
      name.exists(own => input.name.exists(own.equalsIgnoreCase))
    if (isOfColumn) input.copy(dataType = Some(DoubleType)) else input
  }

  def knowsAny(model: Header, input: Vector[Option[String]]): Boolean =
    named(model, Nil, input)._2.nonEmpty

  /** The first of the model's sets of names that the input has any of, and where it has them. */
  private def named(model: Header, slotNames: Seq[String], input: Vector[Option[String]]) = {
    val ways = (model.inputs.map(_.names).toSeq ++
      Seq(slotNames, model.featureNames).map(_.map(Option(_)).toVector)).filter(_.nonEmpty)
    ways.iterator
      .map(own => own -> byName(own, input))
      .find(_._2.nonEmpty)
      .getOrElse(ways.headOption.getOrElse(Vector.empty) -> Map.empty[Int, Int])
  }

  /** A name that stands twice on either side tells nothing. */
  private def byName(model: Vector[Option[String]], input: Vector[Option[String]]): Map[Int, Int] =
    Spellings.foldLeft(Map.empty[Int, Int]) { (found, spelt) =>
      def unique(names: Vector[Option[String]], isTaken: Int => Boolean) =
        names.indices
          .filter(at => names(at).nonEmpty && !isTaken(at))
          .groupBy(at => spelt(names(at).get))
          .collect { case (name, Seq(only)) => name -> only }
      val offered = unique(input, found.values.toSet)
      found ++ unique(model, found.contains).flatMap { case (name, feature) =>
        offered.get(name).map(feature -> _)
      }
    }

  /** Of the path to a struct's field. A dot before a digit, as in `p0.5`, is none of a path. */
  private def lastParts(name: String, count: Int) =
    lowerCase(name).replace("`", "").split("\\.(?![0-9])").takeRight(count).mkString(".")

  private def lowerCase(name: String) = name.toLowerCase(Locale.ROOT)
}
