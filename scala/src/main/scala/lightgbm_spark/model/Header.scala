package lightgbm_spark.model

/**
 * What a model's text says beside its trees.
 *
 * @param objective the words of its objective line, such as `binary sigmoid:1`
 * @param featureInfos for each feature its range, such as `[0:3]`; its categories; or `none`
 * @param lists the categories that it keeps for pandas, which does not say whose they are
 */
private[lightgbm_spark] final case class Header(
    width: Int,
    outputCount: Int,
    objective: Seq[String],
    sigmoid: Double,
    isAveraged: Boolean,
    featureNames: Seq[String],
    featureInfos: IndexedSeq[String],
    lists: Vector[CategoryList],
    inputs: Option[ModelInputs]) {

  def kindOf(feature: Int): FeatureKind =
    inputs.flatMap(_.kinds.get(feature)).getOrElse(FeatureKind.Number)
}
