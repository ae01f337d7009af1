package initspec

// Translate gives what takes the place of the call.
func Translate(Input) Result { return Result{Kept: true} }
