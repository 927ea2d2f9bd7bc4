package content

import (
	"path"
	"slices"
	"strings"

	"example.org/ums/ua/letter"
)

// kind is how a file is shown in place. It is empty for one that is not.
type kind string

const (
	picture kind = "picture"
	sound   kind = "sound"
	video   kind = "video"
	pages   kind = "pages"
	// printed is shown in a tab by the browser's own viewer, which has an origin of its
	// own and refuses to work in a sandboxed frame.
	printed kind = "printed"
)

const typeBytes = "application/octet-stream"

// format is a kind of file. Its aliases are other media types, and extensions.
type format struct {
	kind      kind
	mediaType string
	aliases   string
}

// formats has all that a browser is ever told a file is. None can run in the origin of this site.
var formats = []format{
	{picture, "image/png", ".png image/x-png"},
	{picture, "image/jpeg", ".jpg .jpeg image/jpg image/pjpeg"},
	{picture, "image/gif", ".gif"},
	{picture, "image/webp", ".webp"},
	{picture, "image/avif", ".avif"},
	{sound, "audio/wav", ".wav audio/x-wav audio/wave audio/vnd.wave"},
	{sound, "audio/mpeg", ".mp3 audio/mp3 audio/x-mp3 audio/mpeg3"},
	{sound, "audio/ogg", ".ogg .oga .opus audio/opus application/ogg"},
	{sound, "audio/mp4", ".m4a audio/m4a audio/x-m4a"},
	{sound, "audio/aac", ".aac audio/x-aac"},
	{sound, "audio/flac", ".flac audio/x-flac"},
	{sound, "audio/webm", ".weba"},
	{video, "video/mp4", ".mp4 .m4v .mov video/quicktime video/x-m4v"},
	{video, "video/webm", ".webm"},
	{printed, "application/pdf", ".pdf application/x-pdf"},
	{pages, typeBytes, ".tif .tiff image/tiff image/tiff-fx image/tif image/x-tiff"},
}

// formatOf goes by the name only if the sender has not said what a file is.
func formatOf(p letter.Piece) format {
	said := p.Type
	if said == typeBytes {
		said = strings.ToLower(path.Ext(p.Name()))
	}
	for _, f := range formats {
		if said == f.mediaType || slices.Contains(strings.Fields(f.aliases), said) {
			return f
		}
	}
	return format{mediaType: typeBytes}
}
