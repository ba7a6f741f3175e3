package lightgbm_spark.checkpoint

import java.io.{BufferedOutputStream, DataOutputStream, OutputStream}
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII
import java.security.{DigestOutputStream, MessageDigest}

import lightgbm_spark.data.binning.Bins
import lightgbm_spark.util.{Utf8Text, refuse, when}

/** Writes and reads the bytes of a checkpoint file. docs/saved-format.md describes them. */
private[lightgbm_spark] object CheckpointFormat {
  private val Magic = "lightgbm-spark checkpoint\n".getBytes(US_ASCII)
  private val Version = 1
  private val DigestBytes = 32

  def write(bins: Bins, checkpoint: Checkpoint)(file: OutputStream): Unit = {
    val sha = MessageDigest.getInstance("SHA-256")
    val out = new DataOutputStream(new DigestOutputStream(new BufferedOutputStream(file), sha))
    def block(content: Array[Byte]): Unit = {
      out.writeInt(content.length)
      out.write(content)
    }
    def numbers(values: Array[Double]): Unit = {
      out.writeInt(8 * values.length)
      values.foreach(out.writeDouble)
    }
    out.write(Magic)
    out.writeInt(Version)
    block(bins.reference)
    out.writeInt(checkpoint.rounds.size)
    for (round <- checkpoint.rounds) {
      out.writeInt(round.iterations)
      Seq(round.training, round.validation).foreach(values => numbers(values.toArray))
    }
    out.writeBoolean(checkpoint.trees.isInstanceOf[Checkpoint.Journal])
    checkpoint.trees match {
      case model: Checkpoint.ModelText => block(model.trees.bytes)
      case journal: Checkpoint.Journal => numbers(journal.numbers)
    }
    out.write(sha.digest())
    out.flush()
  }

  /** Returns None if the file is truncated or its digest does not match. */
  def read(bytes: Array[Byte], name: String): Option[(Bins, Checkpoint)] = {
    val length = bytes.length - DigestBytes
    val sha = MessageDigest.getInstance("SHA-256")
    sha.update(bytes, 0, length max 0)
    val isWhole = length > Magic.length && bytes.startsWith(Magic) &&
      MessageDigest.isEqual(sha.digest(), bytes.takeRight(DigestBytes))
    when(isWhole)(parse(ByteBuffer.wrap(bytes, Magic.length, length - Magic.length), name))
  }

  private def parse(in: ByteBuffer, name: String): (Bins, Checkpoint) = {
    def block(): Array[Byte] = {
      val content = new Array[Byte](in.getInt())
      in.get(content)
      content
    }
    def numbers(): Array[Double] = {
      val content = ByteBuffer.wrap(block()).asDoubleBuffer
      Array.fill(content.remaining)(content.get())
    }
    val version = in.getInt()
    if (version > Version)
      refuse(
        s"$name is a checkpoint of format $version, from a later lightgbm-spark. " +
          "Upgrade, or delete it.")
    val bins = new Bins(block())
    val rounds =
      Vector.fill(in.getInt())(Round(in.getInt(), numbers().toVector, numbers().toVector))
    val trees =
      if (in.get() != 0) new Checkpoint.Journal(numbers())
      else new Checkpoint.ModelText(new Utf8Text(block()))
    (bins, Checkpoint(rounds, trees))
  }
}
