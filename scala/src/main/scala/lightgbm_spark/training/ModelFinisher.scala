package lightgbm_spark.training

import lightgbm_spark.data.block.RowsChanged
import lightgbm_spark.data.categories.{CodedIds, Vocabulary}
import lightgbm_spark.model.{CategoryList, Collation, ModelInputs, ModelText, TreeEdits}
import lightgbm_spark.model.FeatureKind._
import lightgbm_spark.features.{ColumnResolver, Features, InputFeature}
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.util.when

/**
 * Turns the trees that the workers grew into the final model text, with a record of the inputs.
 *
 * A tree treats a category that none of its splits lists like an unseen one. So the model keeps
 * only the listed values, under new codes from 0. Its size then depends only on its trees, and it
 * holds no other string from the data.
 */
private[training] final class ModelFinisher(
    plan: TrainingPlan,
    table: ColumnResolver,
    vocabulary: Option[Vocabulary],
    ids: Option[CodedIds],
    timeZone: String) {
  import plan.start

  private val inputs = plan.columns.features.inputs(table)
  private val strings = plan.columns.features.strings.toSet

  def finished(trees: String): String =
    if (start.pandasCategories.nonEmpty) trees + ModelInputs.pandasLine(start.pandasCategories)
    else {
      lazy val forest = ModelText.parse(trees)
      lazy val used = forest.listedCategories
      lazy val numeric = forest.numericFeatures
      val pruned = prunedLists(used(_))
      val categorical = plan.slots.categorical.flatMap { at =>
        val values = inputs.lift(at).flatMap(_.values)
        val kind = pruned.get(at).map(_._1).orElse(inherited(at)).orElse {
          // A feature with threshold splits is not nominal, as they tell unlisted values apart.
          if (values.isEmpty) when(!inputs.lift(at).exists(_.isDecimal))(Category)
          else if (numeric(at)) None
          else nominal(at, values.get, used(at))
        }
        kind.map(at -> _)
      }
      val plain = inputs.indices.collect {
        case at if inputs(at).isDecimal => at -> Decimal
        case at if inputs(at).isVoid && !start.rawFeatures.contains(at) => at -> Void
      }
      val times = inputs.indices.flatMap(at => inputs(at).time(timeZone).map(at -> _))
      val slotNames = inputs.indices.flatMap(at => inputs(at).slotName.map(at -> _)).toMap
      val hasStringLabels = plan.columns.hasStringLabels || start.labels.nonEmpty
      val record =
        ModelInputs(
          names,
          (plain ++ times ++ categorical).toMap,
          classes,
          hasStringLabels,
          columns,
          slotNames)
      val codes = pruned.map { case (at, (_, own)) => at -> own }
      val recoded =
        if (codes.isEmpty) trees
        else TreeEdits.recoded(trees, forest, identity, codes, marksIds = ids.nonEmpty)
      recoded + record.lines
    }

  /** Returns a warm start's strings for a feature that this fit gets as codes in a vector. */
  private def inherited(feature: Int): Option[Strings] =
    start.kinds.get(feature).collect { case own: Strings if !strings(feature) => own }

  private def names: Vector[Option[String]] =
    if (inputs.exists(_.name.nonEmpty))
      inputs.indices.toVector.map(at => if (inherited(at).isEmpty) inputs(at).name else None)
    else if (plan.slots.names.nonEmpty) Vector.empty
    else
      start.header.toVector.flatMap { earlier =>
        val recorded = earlier.inputs.map(_.names).filter(_.nonEmpty)
        val areComplete = earlier.featureNames.size == earlier.width
        recorded.getOrElse(if (areComplete) earlier.featureNames.map(Option(_)) else Nil)
      }

  private def columns: Vector[(String, String)] = plan.columns.features match {
    case own: Features.InColumns => own.selected.map(name => name -> table(name).dataType.typeName)
    case _ => Vector.empty
  }

  private def classes: Vector[String] = {
    val own = InputFeature.ofColumn(plan.columns.label, table(plan.columns.label)).values
    val earlier = start.header.flatMap(_.inputs).map(_.classes)
    if (plan.classNames.nonEmpty) plan.classNames
    else if (plan.isMulticlass || plan.objective == "binary")
      (own.toSeq ++ earlier :+ Vector.empty).maxBy(_.size)
    else Vector.empty
  }

  /** Returns None if a value occurs twice, since its two codes could not be told apart. */
  private def nominal(feature: Int, values: Vector[String], used: Set[Int]): Option[Nominal] =
    when(values.distinct == values) {
      val earlier = start.kinds.get(feature).collect { case Nominal(codes) => codes }
      val valueOf = earlier.getOrElse(values.zipWithIndex.toMap).map(_.swap)
      Nominal(
        used
          .map(code => valueOf.getOrElse(code, Nominal.unlisted(code - values.size)) -> code)
          .toMap)
    }

  /** Returns each coded feature's values that the trees use, and a map of old to new codes. */
  private def prunedLists(used: Int => Set[Int]): Map[Int, (Coded, Map[Int, Seq[Int]])] = {
    val found = vocabulary.fold(Map.empty[Int, Seq[(String, Int)]])(_.spellings(used))
    val ofStrings = strings.toSeq.map { at =>
      val earlier = start.strings.getOrElse(at, CategoryList(Vector.empty, inputs(at).collation))
      val (texts, codes) =
        pruned(earlier.texts.zipWithIndex ++ found(at), used(at), earlier.collation)
      val areNumbers = !inputs(at).isString && !earlier.values.exists(_.isTextual)
      val list =
        if (areNumbers) CategoryList.ofIntegers(texts)
        else CategoryList.ofStrings(texts, earlier.collation)
      at -> (Strings(list) -> codes)
    }
    val ofIds = ids.toSeq.flatMap(_.ids).map { case (at, values) =>
      val listed =
        used(at).toSeq.map(code => new java.math.BigDecimal(values(code)).toPlainString -> code)
      val (texts, codes) = pruned(listed, used(at), Collation.Binary)
      at -> (Ids(CategoryList.ofIntegers(texts)) -> codes)
    }
    (ofStrings ++ ofIds).toMap
  }

  /**
   * Gives each spelling that the collation treats as one category its own code, and splits list
   * them all. Plain LightGBM, which compares strings by their bytes, then reads them as Spark does.
   */
  private def pruned(
      spellings: Seq[(String, Int)],
      used: Set[Int],
      collation: Collation): (Vector[String], Map[Int, Seq[Int]]) = {
    val keyOfCode = spellings.collect {
      case (text, code) if used(code) => code -> collation.key(text)
    }.toMap
    if (keyOfCode.size < used.size) throw new RowsChanged("Some strings were gone")
    val byKey = spellings.map(_._1).groupBy(collation.key)
    val texts = used.toVector.sorted
      .flatMap(code => byKey(keyOfCode(code)))
      .flatMap { text =>
        if (collation.ignoresPadding) Seq(Collation.unpadded(text), text) else Seq(text)
      }
      .distinct
    val codesOfKey = texts.indices.groupBy(at => collation.key(texts(at)))
    (texts, keyOfCode.map { case (code, key) => code -> codesOfKey(key) })
  }
}
