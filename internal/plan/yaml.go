package plan

// UnmarshalText takes a spec's scalar as written.
func (v *Value) UnmarshalText(text []byte) error {
	*v = Value{Text: string(text)}
	return nil
}

// SetRef takes a spec's {ref: NAME}.
func (v *Value) SetRef(name string) { *v = Value{Ref: name} }
