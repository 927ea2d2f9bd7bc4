package main

import (
	"reflect"
	"slices"
	"strings"
)

// reload reads the settings again and applies those that can change. All that can fail
// comes first, so a mistake changes nothing.
func (s *service) reload() error {
	next, err := s.read()
	if err != nil {
		return err
	}
	if _, err := next.agent(s.dir); err != nil {
		return err
	}
	carrier, certificates := s.carrier.Load(), s.certificates
	if s.canChange("smarthost", next) && s.sends() {
		if carrier, err = s.newCarrier(next); err != nil {
			return err
		}
	}
	if next.TLS.CertFile != "" {
		if certificates, err = next.findCertificates(s.dir, nil, s.log); err != nil {
			return err
		}
	}

	s.carrier.Store(carrier)
	if s.canChange("tls.cert_file", next) {
		s.certificates.Replace(certificates)
	}
	if s.sends() {
		s.agent.SetMaxMail(int64(next.Mail.MaxSize))
		s.office.Lists.MaxSize.Store(int64(next.Mail.MaxSize))
	}
	if was := s.applied.Mail; s.mx != nil && (next.Mail.MaxSize != was.MaxSize || !slices.Equal(next.Mail.Milters, was.Milters)) {
		s.mx.Relieve(s.newMX(next.Mail))
	}
	s.agent.SetRoom(int64(next.Quota), int64(next.Headroom))
	s.book.Set(next.LogLevel.level, next.LogFormat.json)

	changed := slices.DeleteFunc(differences(s.applied, next), func(name string) bool { return !s.canChange(name, next) })
	waiting := slices.DeleteFunc(differences(s.settings, next), func(name string) bool { return s.canChange(name, next) })
	if len(waiting) > 0 {
		s.log.Warn("these settings change only at a restart", "settings", strings.Join(waiting, ","))
	}
	s.log.Info("settings reloaded", "changed", strings.Join(changed, ","))
	s.applied = next
	return nil
}

// canChange reports whether the running server can take a setting from next.
func (s *service) canChange(name string, next settings) bool {
	switch section, _, _ := strings.Cut(name, "."); {
	case section == "smarthost":
		// Users and peers are told once whether this server sends internet mail at all.
		return next.sends() == s.sends()
	case name == "tls.cert_file", name == "tls.key_file":
		// Whether the web port speaks TLS is settled as it opens, and ACME renews for good.
		settled := s.TLS.ACME || s.TLS.CertFile == "" && s.Web.Listen.text != ""
		return !settled && s.certificates != nil && next.TLS.CertFile != ""
	}
	return slices.Contains([]string{"quota", "headroom", "log_level", "log_format", "mail.max_size", "mail.milters"}, name)
}

// differences names the settings that are not the same in both, as in "mail.max_size".
func differences(a, b settings) []string {
	return differing("", reflect.ValueOf(a), reflect.ValueOf(b))
}

func differing(section string, a, b reflect.Value) (names []string) {
	for _, field := range reflect.VisibleFields(a.Type()) {
		name, x, y := field.Tag.Get("toml"), a.FieldByIndex(field.Index), b.FieldByIndex(field.Index)
		switch {
		case name == "":
		case x.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(x.Type()), reflect.StructField.IsExported):
			names = append(names, differing(name+".", x, y)...)
		case !reflect.DeepEqual(x.Interface(), y.Interface()):
			names = append(names, section+name)
		}
	}
	return names
}
