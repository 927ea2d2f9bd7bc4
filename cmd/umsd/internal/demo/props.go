package demo

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
)

// beds draws four of them from above, as a PNG file.
func beds() []byte {
	lawn, soil := color.RGBA{0xd9, 0xe8, 0xcd, 0xff}, color.RGBA{0x8a, 0x6a, 0x4f, 0xff}
	crops := []color.Color{color.RGBA{0xe0, 0x7a, 0x7a, 0xff}, color.RGBA{0x9c, 0xd0, 0x7e, 0xff}, color.RGBA{0xf2, 0xc5, 0x66, 0xff}, color.RGBA{0x6f, 0xc2, 0xa8, 0xff}}
	picture := image.NewPaletted(image.Rect(0, 0, 500, 200), append(color.Palette{lawn, soil}, crops...))
	for i, crop := range crops {
		bed := image.Rect(0, 0, 100, 160).Add(image.Pt(20+120*i, 20))
		draw.Draw(picture, bed, image.NewUniform(soil), image.Point{}, draw.Src)
		for x := range bed.Dx() - 10 {
			for y := range bed.Dy() - 10 {
				if math.Hypot(float64(x%30-15), float64(y%30-15)) < float64(11-i) {
					picture.Set(bed.Min.X+5+x, bed.Min.Y+5+y, crop)
				}
			}
		}
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // A buffer takes anything.
	return encoded.Bytes()
}

// bell rings two notes, as a WAV file with one channel of 8-bit samples.
func bell() []byte {
	const rate, silence = 8000, 128
	var samples []byte
	for _, pitch := range []float64{659, 523} {
		for i := range rate {
			t := float64(i) / rate
			samples = append(samples, byte(silence+80*math.Exp(-4*t)*math.Sin(2*math.Pi*pitch*t)))
		}
	}
	chunk := func(name string, content []byte) []byte {
		return append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(content))), content...)
	}
	format, _ := binary.Append(nil, binary.LittleEndian, struct {
		Encoding, Channels   uint16
		Rate, BytesPerSecond uint32
		FrameSize, Bits      uint16
	}{1, 1, rate, rate, 1, 8})
	return chunk("RIFF", bytes.Join([][]byte{[]byte("WAVE"), chunk("fmt ", format), chunk("data", samples)}, nil))
}
