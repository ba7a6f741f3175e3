package lightgbm_spark.network

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII
import java.security.SecureRandom
import javax.crypto.Mac
import javax.crypto.spec.SecretKeySpec

import org.apache.spark.SparkConf

/**
 * The key that admits a connection to one training attempt. It reaches the workers inside their
 * tasks, over Spark's own channels, and is never sent over our links. Those are always
 * authenticated, and are also encrypted if `encrypts` is true.
 */
private[lightgbm_spark] final class Secret(val encrypts: Boolean) extends Serializable {
  private val key = Secret.random(32)

  /** Derives the proofs and keys that both ends can compute once each has sent its nonce. */
  private[network] def sessionKeys(
      caller: Int,
      callee: Int,
      challenge: Array[Byte],
      nonce: Array[Byte]): SessionKeys =
    new SessionKeys({ purpose =>
      val mac = Mac.getInstance("HmacSHA256")
      mac.init(new SecretKeySpec(key, "HmacSHA256"))
      Seq(ByteBuffer.allocate(8).putInt(caller).putInt(callee).array, challenge, nonce)
        .foreach(mac.update)
      mac.doFinal(purpose.getBytes(US_ASCII))
    })
}

private[lightgbm_spark] object Secret {
  val NonceBytes = 16
  val ProofBytes = 32
  private val source = new SecureRandom

  private val EncryptionKeys = Seq(
    "spark.network.crypto.enabled",
    "spark.authenticate.enableSaslEncryption",
    "spark.ssl.enabled",
    "spark.ssl.rpc.enabled")

  def create(conf: SparkConf): Secret = new Secret(EncryptionKeys.exists(conf.getBoolean(_, false)))

  def random(count: Int): Array[Byte] = {
    val bytes = new Array[Byte](count)
    source.nextBytes(bytes)
    bytes
  }
}

/** The proofs and the encryption keys of one connection, all derived from the [[Secret]]. */
private[network] final class SessionKeys(derive: String => Array[Byte]) {
  def callerProof: Array[Byte] = derive("caller's proof")
  def calleeProof: Array[Byte] = derive("callee's proof")

  def cipher(isCaller: Boolean): RecordCipher = {
    val (outward, inward) = (derive("from the caller"), derive("from the callee"))
    if (isCaller) new RecordCipher(outward, inward) else new RecordCipher(inward, outward)
  }
}
