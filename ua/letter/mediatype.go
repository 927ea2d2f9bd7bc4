package letter

import (
	"mime"
	"path"
	"strings"
)

// usualTypes settles the types that mail often carries. The system's table may
// lack them, or list a rare extension first.
var usualTypes = []struct{ extension, mediaType string }{
	{".txt", typePlain},
	{".eml", typeMessage},
	{".bin", typeBytes},
	{".html", "text/html"},
	{".csv", "text/csv"},
	{".ics", "text/calendar"},
	{".vcf", "text/vcard"},
	{".jpg", "image/jpeg"},
	{".asc", "application/pgp-signature"},
	{".p7s", "application/pkcs7-signature"},
}

// typeOf guesses a media type from a file name. It has no charset, which a
// name cannot tell.
func typeOf(name string) string {
	extension := strings.ToLower(path.Ext(name))
	for _, usual := range usualTypes {
		if usual.extension == extension {
			return usual.mediaType
		}
	}
	if mediaType, _, _ := strings.Cut(mime.TypeByExtension(extension), ";"); mediaType != "" {
		return mediaType
	}
	return typeBytes
}

// extensionOf returns an extension, with its dot, for a file of the given type.
func extensionOf(mediaType string) string {
	for _, usual := range usualTypes {
		if usual.mediaType == mediaType {
			return usual.extension
		}
	}
	if extensions, _ := mime.ExtensionsByType(mediaType); len(extensions) > 0 {
		return extensions[0]
	}
	return ".bin"
}
