package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

private[lightgbm_spark] trait RankingParams extends EstimatorParams with RankingParamsAccessors {
  override private[params] def defaultObjective: String = "lambdarank"

  final val groupCol = own.string(
    "groupCol",
    None,
    "Column of the query ids, of any type that Spark can group by. A query's rows may lie anywhere.")

  final val maxPosition = native.int(
    "maxPosition",
    "lambdarank_truncation_level",
    default = 20,
    atLeast(1),
    "How many top results of a query lambdarank attends to.")

  final val labelGain = native.doubles(
    "labelGain",
    "label_gain",
    nonNegative,
    "The gain of each label; empty takes 2^label - 1, for labels up to 30.")

  final val evalAt = native.ints(
    "evalAt",
    "eval_at",
    default = 1 to 5,
    atLeast(1),
    "Positions at which ndcg and map are measured.")
}
