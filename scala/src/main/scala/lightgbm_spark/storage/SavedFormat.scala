package lightgbm_spark.storage

/** docs/saved-format.md describes these files. Every later release must read them. */
private[lightgbm_spark] object SavedFormat {
  val Version = 3
  val MetadataFile = "metadata/part-00000"
  val ModelTextFile = "model/lightgbm.txt"
  val ModelFactsFile = "model/facts.json"
}
