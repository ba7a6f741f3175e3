package lightgbm_spark.scoring

import java.util.Locale

import lightgbm_spark.plan.{Slots, listed, refuse}

/** Finds each of a model's features among the columns or slots of an input. */
private[lightgbm_spark] object FeatureMatch {

  /** The ways in which two names may be the same, from the strictest on. */
  private val Spellings = Seq[String => String](
    identity,
    lowerCase,
    name => lowerCase(Slots.forModelText(name)),
    name => lowerCase(name.drop(name.lastIndexOf('.') + 1)).replace("`", ""))

  /**
   * For each feature of the model, the position of its input. A name that the model knows goes to
   * that feature, and any other stays at its position.
   *
   * @param slotNames the names that a fit was given, where they may differ from those of the text
   * @param takesAnyWidth whether a feature may have no input
   */
  def positions(
      model: Header,
      slotNames: Seq[String],
      input: Vector[Option[String]],
      takesAnyWidth: Boolean): Vector[Option[Int]] = {
    val ways = (model.inputs.map(_.names).toSeq ++
      Seq(slotNames, model.featureNames).map(_.map(Option(_)).toVector)).filter(_.nonEmpty)
    val (names, found) = ways.iterator
      .map(own => own -> byName(own, input))
      .find(_._2.nonEmpty)
      .getOrElse(ways.headOption.getOrElse(Vector.empty) -> Map.empty[Int, Int])
    def shown(all: Vector[Option[String]], at: Int) = all.lift(at).flatten.getOrElse(s"feature $at")
    def mismatch(finding: String) = refuse(
      s"$finding The model was trained on ${model.width} features " +
        s"(${listed((0 until model.width).view.map(shown(names, _)))}), and the input has ${input.size} " +
        s"(${listed(input.indices.view.map(shown(input, _)))}).")

    val known = found.values.toSet
    val unknown = input.indices.filterNot(known)
    val lacking = (0 until model.width).filterNot(found.contains)
    if (lacking.nonEmpty && input.size != model.width && !takesAnyWidth)
      mismatch(
        if (found.isEmpty) "The features are of another number."
        else s"The input lacks ${listed(lacking.view.map(shown(names, _)))}.")
    for (at <- unknown.find(found.contains) if lacking.nonEmpty)
      mismatch(
        s""""${shown(input, at)}" is not a feature of the model, and cannot be taken by its """ +
          s"""position, which is that of "${shown(names, at)}".""")
    Vector.tabulate(model.width) { feature =>
      found.get(feature).orElse(Some(feature).filter(at => at < input.size && !known(at)))
    }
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

  private def lowerCase(name: String) = name.toLowerCase(Locale.ROOT)
}
