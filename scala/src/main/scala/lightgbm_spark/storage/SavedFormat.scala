package lightgbm_spark.storage

/** Names the files of a save (see docs/saved-format.md). Every later release must read them. */
private[lightgbm_spark] object SavedFormat {
  val Version = 3
  val MetadataFile = "metadata/part-00000"
  val ModelTextFile = "model/lightgbm.txt"
  val ModelFactsFile = "model/facts.json"
}
