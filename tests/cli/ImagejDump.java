// ImagejDump.java: opens each file with ImageJ. Writes its samples, little-endian, to FILE.raw, and
// prints its axes, pixel size and first label.
import ij.ImagePlus;
import ij.io.Opener;
import java.io.FileOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

public class ImagejDump {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            ImagePlus image = new Opener().openTiff("./", path);
            try (FileOutputStream raw = new FileOutputStream(path + ".raw")) {
                for (int i = 1; i <= image.getStackSize(); i++) {
                    Object pixels = image.getStack().getPixels(i);
                    int bytes = image.getWidth() * image.getHeight() * image.getBitDepth() / 8;
                    ByteBuffer plane = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
                    if (pixels instanceof byte[])
                        plane.put((byte[]) pixels);
                    else if (pixels instanceof short[])
                        plane.asShortBuffer().put((short[]) pixels);
                    else if (pixels instanceof float[])
                        plane.asFloatBuffer().put((float[]) pixels);
                    else
                        for (int rgb : (int[]) pixels)
                            plane.put((byte) (rgb >> 16)).put((byte) (rgb >> 8)).put((byte) rgb);
                    raw.write(plane.array());
                }
            }
            System.out.println(path + " c=" + image.getNChannels() + " z=" + image.getNSlices()
                + " t=" + image.getNFrames() + " " + image.getCalibration().pixelWidth + " "
                + image.getStack().getSliceLabel(1));
        }
    }
}
