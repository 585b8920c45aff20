mod flux;
mod substitute;
