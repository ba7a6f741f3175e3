package lightgbm_spark.config

import lightgbm_spark.util.refuse

/** Maps XGBoost's names to LightGBM's. They are only suggested in errors, and never accepted. */
private[lightgbm_spark] object XGBoostNames {
  val Parameters: Map[String, String] = Map(
    "gamma" -> "min_gain_to_split",
    "min_split_loss" -> "min_gain_to_split",
    "colsample_bylevel" -> "feature_fraction_bynode",
    "eval_metric" -> "metric",
    "booster" -> "boosting",
    "tree_method" -> "device_type",
    "base_score" -> "boost_from_average",
    "quantile_alpha" -> "alpha",
    "huber_slope" -> "alpha",
    "sample_type" -> "uniform_drop",
    "sampling_method" -> "data_sample_strategy",
    "enable_categorical" -> "categorical_feature",
    "num_workers" -> "numTasks"
  )

  val Objectives: Map[String, String] = Map(
    "binary:logistic" -> "binary",
    "binary:logitraw" -> "binary",
    "reg:logistic" -> "cross_entropy",
    "reg:squarederror" -> "regression",
    "reg:linear" -> "regression",
    "reg:absoluteerror" -> "regression_l1",
    "reg:pseudohubererror" -> "huber",
    "reg:quantileerror" -> "quantile",
    "reg:gamma" -> "gamma",
    "reg:tweedie" -> "tweedie",
    "count:poisson" -> "poisson",
    "multi:softmax" -> "multiclass",
    "multi:softprob" -> "multiclass",
    "rank:ndcg" -> "lambdarank",
    "rank:map" -> "lambdarank",
    "rank:pairwise" -> "lambdarank"
  )

  val Metrics: Map[String, String] = Map(
    "logloss" -> "binary_logloss",
    "error" -> "binary_error",
    "mlogloss" -> "multi_logloss",
    "merror" -> "multi_error",
    "aucpr" -> "average_precision",
    "mphe" -> "huber",
    "poisson-nloglik" -> "poisson",
    "gamma-nloglik" -> "gamma",
    "gamma-deviance" -> "gamma_deviance",
    "tweedie-nloglik" -> "tweedie"
  )

  /** Refuses a value that is XGBoost's word for something that LightGBM has. */
  def refuseValue(key: String, text: String, origin: String): Unit = {
    val words = key match {
      case "objective" => Objectives
      case "metric" => Metrics
      case "boosting" => Map("gbtree" -> "gbdt")
      case _ => Map.empty[String, String]
    }
    for (word <- text.split(',').map(_.trim); ours <- words.get(word))
      refuse(s"$origin: $word is XGBoost's word. LightGBM calls it $ours.")
  }
}
