//! What surrounds the binary: the manual, the image, releases and the habits of the ecosystem.

mod examples;
mod habits;
mod image;
mod manual;
mod release;
mod scripts;
