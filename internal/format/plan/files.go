package plan

// File is a file or an archive that the agent puts on the instance. It has one of
// Content, Secret and URL.
type File struct {
	Path string `json:"path"`
	// Mode is nil for 0644, or for 0600 if the file holds a secret.
	Mode  *uint32 `json:"mode,omitempty"`
	Owner string  `json:"owner,omitempty"`

	Content []byte `json:"content,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Download

	// Extract unpacks an archive into the folder Path.
	Extract bool `json:"extract,omitempty"`
	// Render replaces ${NAME} for the names in the plan's env and in Secrets.
	Render  bool     `json:"render,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
}
