package lightgbm_spark.plan

import lightgbm_spark.features.{FeatureMatch, Features, InferredInputs, InputFeature}
import lightgbm_spark.model.{CategoryList, FeatureKind, Header, ImportedText, ModelText, TreeEdits}
import lightgbm_spark.model.FeatureKind._
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.util.{listed, refuse}

/**
 * The model that a fit continues from (`modelString`), adapted to the input's feature order and
 * codes. Only the counts of iterations are serialized with the plan, since the trees are large.
 *
 * @param kinds the kind of each feature that the model has codes for, by position in this input
 * @param rawFeatures the features that the trees read without codes, each with the largest category
 *   in a split, or with None if it is compared to thresholds
 * @param scoredIterations how many of the model's iterations `initScoreCol` already includes
 */
private[lightgbm_spark] final class WarmStart private (
    @transient val trees: Option[String],
    @transient val header: Option[Header],
    @transient val kinds: Map[Int, FeatureKind],
    @transient val rawFeatures: Map[Int, Option[Int]],
    val iterations: Int,
    val scoredIterations: Int)
    extends Serializable {

  def requireFit(width: Option[Int], outputs: Option[Int]): Unit = header.foreach { model =>
    for (own <- width if own != model.width)
      refuse(s"modelString has ${model.width} features, but the input has $own.")
    for (own <- outputs if own != model.outputCount)
      refuse(s"modelString has ${model.outputCount} trees an iteration, but this fit grows $own.")
  }

  /** The model's number of classes. It is kept, since a later fit need not see every class. */
  def classes: Option[Int] = header.map(_.outputCount).filter(_ > 1)

  /** The pandas categories of an imported model, if this fit is given only their codes. */
  def pandasCategories: Vector[CategoryList] =
    header.filter(_.inputs.isEmpty).toVector.flatMap(_.lists)

  def labels: Vector[String] = header.toVector.flatMap(_.labels)

  def ids: Map[Int, CategoryList] = kinds.collect { case (at, Ids(list)) => at -> list }

  def strings: Map[Int, CategoryList] = kinds.collect { case (at, Strings(list)) => at -> list }
}

private[plan] object WarmStart {
  val Empty = new WarmStart(None, None, Map.empty, Map.empty, 0, 0)

  /** Adapts a model to this input. `text` must have passed `ImportedText.checked`. */
  def of(
      text: String,
      params: EstimatorParams,
      columns: InputColumns,
      inputs: Vector[InputFeature],
      classes: Vector[String]): WarmStart = {
    val forest = ModelText.parse(text)
    if (forest.header.isAveraged)
      refuse("modelString is a random forest, whose trees are averaged and cannot be added to.")
    if (forest.isLinear)
      refuse("modelString has linear trees, from which a fit cannot go on.")
    val place = places(forest.header, inputs, params.getSlotNames.toVector)
    def inputOf(feature: Int) =
      FeatureMatch.asMeant(
        forest.header,
        feature,
        inputs.lift(place(feature)).getOrElse(InputFeature.Slot))
    val header =
      if (!columns.features.isInstanceOf[Features.InColumns]) forest.header
      else
        new InferredInputs(
          forest.header,
          Vector.tabulate(forest.width)(at => Some(inputOf(at)))).header
    requireClasses(header, classes, columns.label)
    if (columns.hasStringLabels && header.labels.isEmpty)
      refuse(
        s"""Column "${columns.label}" holds strings, but modelString was trained on """ +
          "numbered classes.")

    val used = forest.listedCategories.map { case (at, own) => at -> Some(own.fold(0)(_ max _)) } ++
      forest.numericFeatures.map(_ -> None)
    val described = header.inputs.toSeq.flatMap(_.kinds.keys) ++
      inputs.indices.filter(at => at < forest.width && (inputOf(at).isString || inputOf(at).isTime))
    val kinds = described.distinct.flatMap { feature =>
      val (isUsed, isRecorded) = (used.contains(feature), forest.header.inputs.nonEmpty)
      continued(header.kindOf(feature), inputOf(feature), isUsed, isRecorded).map(feature -> _)
    }.toMap
    val codes = kinds
      .collect { case (feature, Nominal(now)) =>
        val before @ Nominal(old) = header.kindOf(feature): @unchecked
        val found = before.codesAmong(inputOf(feature).values.get)
        feature -> old.map { case (value, code) => code -> Seq(found.getOrElse(value, now(value))) }
      }
      .filter { case (_, own) => own.exists { case (code, now) => now != Seq(code) } }
    val trees = ImportedText.treesOnly(text)
    val isInPlace = codes.isEmpty && (0 until forest.width).forall(at => place(at) == at)
    if (!isInPlace && header.inputs.isEmpty && header.lists.nonEmpty)
      refuse(
        "modelString has the categories of pandas, so the vector's slots must be in its order.")
    new WarmStart(
      Some(if (isInPlace) trees else TreeEdits.recoded(trees, forest, place, codes)),
      Some(header),
      kinds.map { case (feature, kind) => place(feature) -> kind },
      (used -- kinds.keys).map { case (feature, largest) => place(feature) -> largest },
      forest.iterations,
      if (columns.initScore.isEmpty) 0 else forest.iterations
    )
  }

  /** The position of each of the model's features in this input. */
  private def places(
      model: Header,
      inputs: Vector[InputFeature],
      slotNames: Vector[String]): Int => Int = {
    val named =
      if (slotNames.isEmpty || FeatureMatch.knowsAny(model, inputs.map(_.name))) inputs
      else slotNames.map(name => InputFeature(Some(name), None))
    if (named.isEmpty) identity
    else if (named.size != model.width)
      refuse(s"modelString has ${model.width} features, but the input has ${named.size}.")
    else FeatureMatch.positions(model, Nil, named, allowsAnyWidth = false).flatten
  }

  /** Returns how to code a feature so that the old trees still read it, or None for no coding. */
  private def continued(
      kind: FeatureKind,
      input: InputFeature,
      isUsed: Boolean,
      isRecorded: Boolean): Option[FeatureKind] = {
    def mismatch(trained: String) = refuse(
      s"${input.title} holds ${input.description}, but modelString was trained on $trained " +
        "there. Give it the type that it had then.")
    input.timeMismatch(kind).filter(_ => isUsed).foreach(mismatch)
    kind match {
      case Void | _: Time => None
      case _ if input.isTime => None
      case Category if isRecorded && isUsed && input.indexesNumbers =>
        mismatch("the numbers themselves")
      case Number | Decimal | Category =>
        if (input.isString && isUsed) mismatch("numbers") else None
      case Nominal(_) if input.isString => mismatch("the codes of an indexer")
      case trained @ Nominal(codes) =>
        input.values.map { values =>
          val found = trained.codesAmong(values)
          val absent = codes.keys.toVector.sortBy(codes).filterNot(found.contains)
          if (input.isOrdinal && absent.nonEmpty) mismatch(s"the levels ${listed(absent)}")
          // Values that only the old trees know get codes that the input does not use.
          val free = found.values.fold(values.size)(_ max _) + 1
          Nominal(values.zipWithIndex.toMap ++ absent.zip(free until free + absent.size))
        }
      case Ids(list) if !input.isString && input.values.isEmpty && list.areIntegers => Some(kind)
      case Ids(list) if !input.isString =>
        mismatch(if (list.areIntegers) "ids" else "categories of pandas, which need strings")
      case Ids(list) => Some(Strings(list))
      case Strings(_) if input.values.nonEmpty => mismatch("strings")
      case Strings(list) if input.isString => Some(Strings(compared(list, input)))
      case Strings(list) if input.isVoid || input.isWhole && list.areIntegers => Some(kind)
      case Strings(list) if input.isSlot && list.values.forall(_.isTextual) => Some(kind)
      case Strings(_) => mismatch("strings")
    }
  }

  /**
   * Returns the list with the model's collation, or with the column's if the model compares bytes.
   * Refuses a collation that would merge categories that the model tells apart.
   */
  private def compared(list: CategoryList, input: InputFeature): CategoryList = {
    val collation =
      if (list.collation.isBinary) input.collation
      else if (input.isPadded) list.collation.ignoringPadding
      else list.collation
    for (alike <- list.texts.groupBy(collation.key).values
      if alike.map(list.collation.key).distinct.size > 1)
      refuse(
        s"${input.title} compares as ${collation.name}, but modelString tells " +
          s"${alike.map("\"" + _ + "\"").mkString(" from ")}. Cast the column to STRING.")
    list.copy(collation = collation)
  }

  /** Refuses labels whose classes are in another order, as a refitted indexer may produce. */
  private def requireClasses(model: Header, classes: Vector[String], label: String): Unit =
    for (inputs <- model.inputs if inputs.classes.zip(classes).exists(pair => pair._1 != pair._2))
      refuse(
        s"""The metadata of column "$label" has the classes """ +
          s"${listed(classes)}, but modelString was trained on ${listed(inputs.classes)}. " +
          "Index the labels as they were indexed then.")
}
