package lightgbm_spark.network

import java.io.IOException
import java.nio.ByteBuffer
import javax.crypto.{AEADBadTagException, Cipher}
import javax.crypto.spec.{GCMParameterSpec, SecretKeySpec}

/**
 * Encrypts one connection with AES-GCM, since the JDK's TLS takes no shared secret. Each direction
 * has its own key and a record's nonce is its number, so none can be changed, dropped or repeated.
 */
private[network] final class RecordCipher(sendingKey: Array[Byte], receivingKey: Array[Byte]) {
  private val sending = new Direction(sendingKey, Cipher.ENCRYPT_MODE)
  private val receiving = new Direction(receivingKey, Cipher.DECRYPT_MODE)

  def encrypt(plain: ByteBuffer): ByteBuffer = {
    val record = ByteBuffer.allocate(plain.remaining + RecordCipher.TagBytes)
    sending.next().doFinal(plain, record.duplicate())
    record
  }

  def decrypt(record: Array[Byte], into: ByteBuffer): Unit =
    try into.put(receiving.next().doFinal(record))
    catch { case _: AEADBadTagException => throw new IOException("A message was altered") }

  private final class Direction(key: Array[Byte], mode: Int) {
    private val cipher = Cipher.getInstance("AES/GCM/NoPadding")
    private var records = 0L

    def next(): Cipher = {
      val nonce = ByteBuffer.allocate(12).putLong(records).array
      records += 1
      cipher.init(
        mode,
        new SecretKeySpec(key, "AES"),
        new GCMParameterSpec(8 * RecordCipher.TagBytes, nonce))
      cipher
    }
  }
}

private[network] object RecordCipher {
  val TagBytes = 16
}
